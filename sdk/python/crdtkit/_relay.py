"""The adapter that `check` gives the harness: it joins its stdin and stdout to the test."""

import os
import socket
import sys
import threading


def _pass_requests(test: socket.socket) -> None:
    while data := os.read(0, 1 << 16):
        test.sendall(data)
    test.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    test = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    test.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    test.sendall(os.environ["CRDTKIT_SECRET"].encode() + b"\n")
    threading.Thread(target=_pass_requests, args=[test], daemon=True).start()
    while data := test.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
