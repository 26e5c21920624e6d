"""`sqlite3`, with each database in a scratch file that stands for the replica's disk."""

import atexit
import contextlib
import errno
import functools
import os
import shutil
import sqlite3
import tempfile
import time
import urllib.parse
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .patches import Patches
from .running import outside

if TYPE_CHECKING:
    from .stack_process import StackProcess

MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
SUFFIXES = (".db", ".sqlite", ".sqlite3")
JOURNALS = ("-journal", "-wal")
# SQL's functions of time, and the place of the argument that defaults to 'now'.
TIME_FUNCTIONS = {
    "date": 0,
    "time": 0,
    "datetime": 0,
    "julianday": 0,
    "unixepoch": 0,
    "strftime": 1,
}
KEYWORDS = {"current_date": "date", "current_time": "time", "current_timestamp": "datetime"}


class Databases:
    """The database files of one process, by the paths that it knows them by."""

    def __init__(self, stack: "StackProcess", images: Mapping[str, bytes]) -> None:
        self.stack = stack
        self.files: dict[str, Path] = {}
        self.connections: weakref.WeakSet[_Connection] = weakref.WeakSet()
        self.before_statement: Callable[[], object] | None = None
        self._recovered: dict[Path, tuple[object, bytes]] = {}
        with outside():
            for name, image in images.items():
                self.file(name).write_bytes(image)

    @functools.cached_property
    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="crdtkit-", dir=MEMORY))

    def file(self, name: str) -> Path:
        return self.files.setdefault(name, self.folder / str(len(self.files)))

    def watch(self, before_statement: Callable[[], object] | None) -> None:
        """Only the trace sees each statement, whether of a script, a `with` or a cursor."""
        self.before_statement = before_statement
        for connection in self.connections:
            with contextlib.suppress(sqlite3.ProgrammingError):  # It is closed.
                connection.set_trace_callback(connection.users_trace)

    def images(self) -> dict[str, bytes]:
        """What is committed."""
        with outside():
            return {name: self._image(file) for name, file in self.files.items() if file.exists()}

    def _image(self, file: Path) -> bytes:
        """Has SQLite recover a copy, as it would after a crash. That takes none of the locks."""
        journals = {end: Path(f"{file}{end}") for end in JOURNALS}
        parts = {end: path.read_bytes() for end, path in journals.items() if path.exists()}
        parts[""] = file.read_bytes()
        if len(parts) == 1:
            return parts[""]
        if self._recovered.get(file, (None,))[0] != parts:
            copy = self.folder / "copy"
            for end, content in parts.items():
                Path(f"{copy}{end}").write_bytes(content)
            with contextlib.closing(sqlite3.Connection(copy)) as connection:
                connection.executescript("pragma synchronous = off; pragma schema_version")
            self._recovered[file] = parts, copy.read_bytes()
            for end in JOURNALS:
                Path(f"{copy}{end}").unlink(missing_ok=True)
        return self._recovered[file][1]

    def close(self) -> None:
        with outside():
            for connection in list(self.connections):
                connection.close()
            if self.files:
                shutil.rmtree(self.folder, ignore_errors=True)


class _Connection(sqlite3.Connection):
    databases: Databases
    users_trace: Callable[[str], object] | None = None

    def set_trace_callback(self, trace_callback: Callable[[str], object] | None) -> None:
        self.users_trace, ours = trace_callback, self.databases.before_statement

        def both(statement: str) -> None:
            assert ours
            ours()
            if trace_callback:
                trace_callback(statement)

        super().set_trace_callback(both if ours else trace_callback)


@functools.cache
def _connection_class(factory: type) -> type:
    return (
        _Connection
        if factory is sqlite3.Connection
        else type("Connection", (factory, _Connection), {})
    )


def install(patches: Patches) -> None:
    def connect(stack: "StackProcess", database: Any, *args: Any, **options: Any) -> Any:
        names = ("timeout", "detect_types", "isolation_level", "check_same_thread", "factory")
        options.update(zip((*names, "cached_statements", "uri"), args, strict=False))
        # No other connection can run while this one waits for a lock.
        options["timeout"] = 0
        options["factory"] = _connection_class(options.get("factory", sqlite3.Connection))
        databases = stack.disk.databases
        with outside():
            place = _place(databases, os.fsdecode(database), options.get("uri", False))
            connection = real_connect(place, **options)
        connection.databases = databases
        databases.connections.add(connection)
        with contextlib.suppress(sqlite3.OperationalError):  # It may be locked.
            sqlite3.Connection.execute(connection, "pragma synchronous = off")
        _simulate_functions(stack, connection)
        connection.set_trace_callback(None)
        connection.set_authorizer(functools.partial(_refuse_other_files, stack))
        return connection

    def stat(stack: "StackProcess", path: Any, **options: Any) -> Any:
        """Code often asks whether its database exists."""
        databases = stack.disk.databases
        if not isinstance(path, int):
            name = _name(os.fsdecode(path))
            if name in databases.files:
                path = databases.files[name]
            elif name.endswith(SUFFIXES):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return real_stat(path, **options)

    real_connect = patches.route(sqlite3, "connect", connect, to="stack")
    real_stat = patches.route(os, "stat", stat, to="stack")
    for name in ("execute", "executemany", "executescript"):
        _require_own_connection(patches, sqlite3.Connection, name)
        _require_own_connection(patches, sqlite3.Cursor, name)

    def backup(stack: "StackProcess", source: Any, target: Any, **options: Any) -> None:
        _refuse_other_connection(stack, target)
        real_backup(source, target, **options)

    real_backup = patches.route(sqlite3.Connection, "backup", backup, to="stack")


def _refuse_other_files(stack: "StackProcess", action: int, file: str | None, *_: object) -> int:
    """SQLite opens the file of an `attach` or a `vacuum into` itself, on the real disk."""
    if action == sqlite3.SQLITE_ATTACH and file not in ("", ":memory:"):
        stack.refuse("attached a real file", "Open each database with `sqlite3.connect(…)`")
    return sqlite3.SQLITE_OK


def _require_own_connection(patches: Patches, cls: type, method: str) -> None:
    """A connection that a module keeps would be shared by replicas, and outlive their crashes."""

    def run(stack: "StackProcess", target: Any, *args: Any) -> Any:
        _refuse_other_connection(stack, target.connection if cls is sqlite3.Cursor else target)
        return real(target, *args)

    real = patches.route(cls, method, run, to="stack")


def _refuse_other_connection(stack: "StackProcess", connection: object) -> None:
    if getattr(connection, "databases", None) is not stack.disk.databases:
        stack.refuse("used a database that it has not opened", "Open it at each start")


def _name(path: str) -> str:
    """The same on every machine, if it is in the current folder."""
    return os.path.abspath(path).removeprefix(os.path.join(os.getcwd(), ""))


def _place(databases: Databases, database: str, is_uri: bool) -> str:
    if not (is_uri and database.startswith("file:")):
        return database if database in ("", ":memory:") else str(databases.file(_name(database)))
    uri = urllib.parse.urlsplit(database)
    if uri.path == ":memory:" or "mode=memory" in uri.query:
        # A shared cache goes by its name, which replicas must not share.
        return f"file:{id(databases)}-{uri.path}?mode=memory&{uri.query}"
    return f"{databases.file(_name(urllib.parse.unquote(uri.path))).as_uri()}?{uri.query}"


def _simulate_functions(stack: "StackProcess", connection: sqlite3.Connection) -> None:
    entropy = stack.entropy
    connection.create_function("random", 0, lambda: entropy.getrandbits(64) - (1 << 63))
    connection.create_function("randomblob", 1, lambda size: entropy.randbytes(max(1, size)))
    for name in TIME_FUNCTIONS:
        connection.create_function(name, -1, functools.partial(_at_now, name), deterministic=True)
    for keyword, name in KEYWORDS.items():
        connection.create_function(keyword, 0, functools.partial(_at_now, name))


def _at_now(function: str, *given: object) -> Any:
    """SQLite's own function, with the replica's time in place of 'now'."""
    args, at = list(given), TIME_FUNCTIONS[function]
    seconds, milliseconds = divmod(time.time_ns() // 10**6, 1000)
    now = f"{time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}"
    if len(args) == at or str(args[at]).lower() == "now":
        args[at : at + 1] = [now]
    elif str(args[at]).lower() in ("subsec", "subsecond"):
        args.insert(at, now)
    query = f"select {function}({','.join('?' * len(args))})"
    with outside():
        return _calculator().execute(query, args).fetchone()[0]


@functools.cache
def _calculator() -> sqlite3.Connection:
    connection = sqlite3.Connection(":memory:", check_same_thread=False)
    atexit.register(connection.close)
    return connection
