"""A client and a server for crdtkit to gate. Put your own in their place, as you ship them.

Each replica has a simulated clock, event loop, network and disk. This needs the package `crdtkit`.

    crdtkit run --adapter 'python3 stack.py'    # or in a test: crdtkit.check(SharedSet)
"""

import asyncio
import contextlib
import json
import sqlite3

import crdtkit


def open_database() -> sqlite3.Connection:
    database = sqlite3.connect("elements.db", isolation_level=None)  # Each statement commits.
    database.execute("create table if not exists elements (element text primary key)")
    return database


def add(database: sqlite3.Connection, element: str) -> bool:
    """Says whether the element is new."""
    return database.execute("insert or ignore into elements values (?)", [element]).rowcount > 0


def elements(database: sqlite3.Connection) -> list[str]:
    return [element for [element] in database.execute("select element from elements")]


def send(writer: asyncio.StreamWriter, elements: list[str]) -> None:
    writer.write(json.dumps(elements).encode() + b"\n")


class SharedSet(crdtkit.Stack):
    """Each object is a client. Both ends of a connection send all they have, and then the news."""

    profile = crdtkit.Profile(name="Python stack", spec="g-set")

    @staticmethod
    async def server(host: crdtkit.Host) -> None:
        """Runs at each start of the server, also after a crash."""
        database = open_database()
        clients: list[asyncio.StreamWriter] = []

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            clients.append(writer)
            send(writer, elements(database))
            with contextlib.suppress(ConnectionError):
                async for line in reader:
                    if news := [element for element in json.loads(line) if add(database, element)]:
                        for client in clients:
                            send(client, news)
            clients.remove(writer)

        await asyncio.start_server(serve, "127.0.0.1", 1234, limit=1 << 24)

    def client(self, host: crdtkit.Host) -> None:
        """Runs at each start of a client. What waits for the network goes in a task."""
        self.database = open_database()
        self.writer: asyncio.StreamWriter | None = None
        self.syncing = asyncio.create_task(self.stay_connected())

    async def stay_connected(self) -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                reader, self.writer = await asyncio.open_connection(
                    "127.0.0.1", 1234, limit=1 << 24
                )
                send(self.writer, elements(self.database))
                async for line in reader:
                    for element in json.loads(line):
                        add(self.database, element)
            self.writer = None
            await asyncio.sleep(2)

    def update(self, update: crdtkit.Update) -> None:
        if add(self.database, update["element"]) and self.writer:
            send(self.writer, [update["element"]])

    def read(self) -> list[str]:
        return elements(self.database)


if __name__ == "__main__":
    crdtkit.serve(SharedSet)
