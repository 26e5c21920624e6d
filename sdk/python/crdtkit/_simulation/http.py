"""Requests from `httpx.AsyncClient` to the hub's ASGI app.

A request is one message, and so is a response, unless the app streams its body.
"""

import asyncio
import functools
import importlib
import urllib.parse
from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any

from .network import Channel, Frame
from .patches import Patches
from .streams import LOOPBACK

if TYPE_CHECKING:
    from .stack_process import StackProcess

ASGI = {"version": "3.0", "spec_version": "2.3"}
STARTED = {"type": "lifespan.startup.complete"}


def install(patches: Patches) -> None:
    try:
        httpx = importlib.import_module("httpx")
    except ImportError:
        return

    class Body(httpx.AsyncByteStream, _Exchange):  # type: ignore[name-defined, misc]
        __aiter__, aclose = _Exchange.chunks, _Exchange.abandon

    async def handle(stack: "StackProcess", _: object, request: Any) -> Any:
        exchange = Body(httpx, request)
        head = await exchange.begin(stack)
        return httpx.Response(head["status"], headers=_encode(head["headers"]), stream=exchange)

    async def nothing(*_: object, **__: object) -> None:
        pass

    async def itself(_: object, transport: object) -> object:
        return transport

    # The real transport is never set up, since loading its certificates outlasts a schedule.
    methods = {"__init__": lambda *_, **__: None, "handle_async_request": handle}
    methods |= {"__aenter__": itself, "__aexit__": nothing, "aclose": nothing}
    for name, method in methods.items():
        patches.route(httpx.AsyncHTTPTransport, name, method, to="stack")  # type: ignore[arg-type]


class _Exchange:
    """The client's side of one request."""

    def __init__(self, httpx: Any, request: Any) -> None:
        self.httpx, self.request = httpx, request
        self.frames: asyncio.Queue[Frame] = asyncio.Queue()

    async def begin(self, stack: "StackProcess") -> Frame:
        request, url = self.request, self.request.url
        body = await request.aread()
        try:
            self.channel = await stack.network.dial(url.host)
        except ConnectionError as error:
            raise self.httpx.ConnectError(str(error), request=request) from None
        self.channel.on_frame = self.frames.put_nowait
        target = url.raw_path.decode()
        self.channel.send(
            "request",
            method=request.method,
            scheme=url.scheme,
            target=target,
            headers=_decode(request.headers.raw),
            body=body,
        )
        self.last = await self._next_frame()
        await stack.jitter()
        return self.last

    async def chunks(self) -> AsyncIterator[bytes]:
        yield self.last["body"]
        while self.last["more"]:
            self.last = await self._next_frame()
            yield self.last["body"]

    async def abandon(self) -> None:
        self.channel.send("reset")
        self.channel.forget()

    async def _next_frame(self) -> Frame:
        seconds = self.request.extensions.get("timeout", {}).get("read")
        loop = asyncio.get_running_loop()
        timer = seconds is not None and loop.call_later(seconds, self.frames.put_nowait, {})
        try:
            if not (frame := await self.frames.get()):
                raise self.httpx.ReadTimeout(
                    "the answer did not come in time", request=self.request
                )
            if not frame.get("more"):
                self.channel.forget()
            if frame["kind"] == "reset":
                raise self.httpx.ReadError("the connection broke", request=self.request)
            return frame
        except BaseException:
            await self.abandon()
            raise
        finally:
            if timer:
                timer.cancel()


def serve(stack: "StackProcess", app: Any) -> "asyncio.Task[None]":
    """Runs the start of the app's lifespan, and then passes requests to it."""
    task = stack.loop.create_task(_start(stack, app))
    task.add_done_callback(stack.loop.fail_with)
    return task


async def _start(stack: "StackProcess", app: Any) -> None:
    state: dict[str, Any] = {}
    started = stack.loop.create_future()
    events: asyncio.Queue[Frame] = asyncio.Queue()
    events.put_nowait({"type": "lifespan.startup"})

    async def send(event: Frame) -> None:
        if not started.done():
            started.set_result(event)

    async def lifespan() -> None:
        try:
            await app({"type": "lifespan", "asgi": ASGI, "state": state}, events.get, send)
        except Exception:
            # Before its start, that is how an app says that it has no lifespan.
            if started.done() and started.result() == STARTED:
                raise
        await send(STARTED)

    stack.loop.create_task(lifespan())
    if (event := await started)["type"] == "lifespan.startup.failed":
        raise RuntimeError(f"the app did not start: {event.get('message', '')}")
    stack.network.on_request = functools.partial(_Handling, stack, app, state)


class _Handling:
    """The server's side of one request. As under uvicorn, it goes on when its client has gone."""

    def __init__(
        self, stack: "StackProcess", app: Any, state: dict[str, Any], channel: Channel, frame: Frame
    ) -> None:
        self.stack, self.channel = stack, channel
        self.body: bytes | None = frame["body"]
        self.head: dict[str, Any] = {}
        self.has_sent = False
        self.over = asyncio.Event()
        channel.on_frame = lambda _: self._end()
        path, _, query = frame["target"].partition("?")
        scope = {
            "type": "http",
            "asgi": ASGI,
            "http_version": "1.1",
            "method": frame["method"],
            "scheme": frame["scheme"],
            "path": urllib.parse.unquote(path),
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "root_path": "",
            "headers": [(name.lower(), value) for name, value in _encode(frame["headers"])],
            "client": (LOOPBACK, int(channel.peer[1:])),
            "server": (LOOPBACK, 80),
            "state": dict(state),
        }
        stack.loop.create_task(self._run(app, scope))

    async def _run(self, app: Any, scope: dict[str, Any]) -> None:
        try:
            await self.stack.jitter()
            await app(scope, self._receive, self._send)
        except Exception as error:  # A real server only logs it, and the client may try again.
            self.stack.loop.call_exception_handler({"exception": error})
        finally:
            if not self.has_sent:
                await self._send({"type": "http.response.start", "status": 500})
                await self._send({"type": "http.response.body", "body": b"Internal Server Error"})
            self.channel.send("reset")
            self._end()

    async def _receive(self) -> Frame:
        if (body := self.body) is not None:
            self.body = None
            return {"type": "http.request", "body": body, "more_body": False}
        await self.over.wait()
        return {"type": "http.disconnect"}

    async def _send(self, event: Frame) -> None:
        if event["type"] == "http.response.start":
            self.head = {"status": event["status"], "headers": _decode(event.get("headers", ()))}
            # The head of a stream must not wait for its first chunk.
            self.stack.loop.call_soon(self._send_head)
        elif event["type"] == "http.response.body":
            self._send_body(bytes(event.get("body", b"")), event.get("more_body", False))

    def _send_head(self) -> None:
        if not self.has_sent:
            self._send_body(b"", True)

    def _send_body(self, body: bytes, more: bool) -> None:
        if self.has_sent:
            self.channel.send("body", body=body, more=more)
        else:
            self.channel.send("response", **self.head, body=body, more=more)
        self.has_sent = True
        if not more:
            self._end()

    def _end(self) -> None:
        self.channel.forget()
        self.over.set()


def _decode(headers: Iterable[tuple[bytes, bytes]]) -> list[list[str]]:
    return [[part.decode("latin-1") for part in header] for header in headers]


def _encode(headers: list[list[str]]) -> list[tuple[bytes, bytes]]:
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
