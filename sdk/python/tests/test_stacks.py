"""Whole stacks under the binary."""

import asyncio
import contextlib
import logging
import runpy
import shlex
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cluster import Idle
from crdtkit import CheckFailed, check
from crdtkit._check import _binary
from push_and_pull import PushAndPull

STARTER = Path(__file__).parents[3] / "src/cli/starters/python/stack.py"


@pytest.mark.parametrize("cls", [runpy.run_path(str(STARTER))["SharedSet"], PushAndPull])
def test_a_sound_stack_passes(cls):
    assert "1/1 seeds settle" in check(cls, seeds="0")


def test_a_server_that_answers_before_it_saves_fails():
    class AnswersEarly(PushAndPull):
        @staticmethod
        async def keep(database, elements):
            async def later():
                await asyncio.sleep(1)
                await PushAndPull.keep(database, elements)

            database.saving = asyncio.create_task(later())

    with pytest.raises(CheckFailed, match="is told: accepted") as caught:
        check(AnswersEarly, seeds="0..4", flags=["--fail-fast"])
    assert caught.value.exit_code == 1


def test_a_failure_names_the_exception_that_ended_a_task():
    class StopsSyncing(PushAndPull):
        async def push_and_pull(self, http):
            raise KeyError("cursor")

    with pytest.raises(CheckFailed, match=r"KeyError: 'cursor' \(test_stacks.py"):
        check(StopsSyncing, seeds="0", flags=["--fail-fast"])


def test_an_escape_is_exit_2_under_check_and_under_serve():
    class Escapes(Idle):
        def update(self, update):
            socket.socket()

    with pytest.raises(CheckFailed, match=r"a real socket.*test_stacks.py:\d+") as caught:
        check(Escapes)
    assert caught.value.exit_code == 2 and not any(Path().iterdir())

    source = STARTER.read_text().replace("import json", "import json, socket")
    Path("stack.py").write_text(source.replace("self.writer = None", "socket.socket()"))
    adapter = shlex.join([sys.executable, "stack.py"])
    done = subprocess.run([_binary(), "run", "--adapter", adapter], capture_output=True, text=True)
    assert done.returncode == 2 and "a real socket" in done.stderr and "stack.py:" in done.stderr


def test_an_error_in_a_task_is_not_passed_over():
    def with_task(error):
        async def fails():
            raise error

        class T(PushAndPull):
            def update(self, update):
                super().update(update)
                self.side = asyncio.create_task(fails())

        return T

    with pytest.raises(CheckFailed, match="AssertionError: mine"):
        check(with_task(AssertionError("mine")), seeds="0", regressions=None)
    with pytest.raises(CheckFailed, match="KeyError: 'seria'"):
        check(with_task(KeyError("seria")), seeds="0", regressions=None)
    with pytest.warns(UserWarning, match="nothing caught BrokenPipeError"):
        check(with_task(BrokenPipeError()), seeds="0", flags=["--ops=4", "--faults=none"])


def test_a_mistake_counts_in_a_callback_but_not_in_a_task_whose_error_is_handled():
    async def fails():
        raise KeyError("absent")

    async def handle():
        early = asyncio.create_task(fails())
        await asyncio.sleep(0.1)
        await asyncio.gather(early, fails(), asyncio.sleep(5), return_exceptions=True)

    class Careless(PushAndPull):
        def update(self, update):
            super().update(update)
            asyncio.get_running_loop().call_soon(lambda: self.flsuh())

    class Careful(PushAndPull):
        def update(self, update):
            super().update(update)
            self.side = asyncio.create_task(handle())

    with pytest.raises(CheckFailed, match=r"AttributeError: .*flsuh"):
        check(Careless, seeds="0", regressions=None)
    check(Careful, seeds="0", regressions=None, flags=["--ops=4", "--faults=none"])


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_a_cancelled_task_may_leave_a_coroutine_unstarted():
    async def save():
        pass

    class T(PushAndPull):
        def update(self, update):
            super().update(update)
            asyncio.create_task(asyncio.wait_for(save(), 1)).cancel()

    check(T, seeds="0", regressions=None, flags=["--ops=4", "--faults=none"])


def test_a_server_may_give_its_task():
    class T(PushAndPull):
        @staticmethod
        async def server(host):
            await PushAndPull.server(host)
            return asyncio.create_task(asyncio.Event().wait())

    check(T, seeds="0", regressions=None, flags=["--ops=4", "--faults=none"])


def test_a_failed_assert_counts_even_if_a_library_only_logs_it():
    class T(PushAndPull):
        def update(self, update):
            super().update(update)
            try:
                raise AssertionError("mine")
            except Exception:
                logging.getLogger("library").exception("a handler failed")

    with pytest.raises(CheckFailed, match="AssertionError: mine"):
        check(T, seeds="0", regressions=None)


def test_a_failed_assert_counts_even_in_a_job_that_nothing_awaits():
    def fails():
        raise AssertionError("mine")

    class T(PushAndPull):
        def update(self, update):
            super().update(update)
            self.job = ThreadPoolExecutor().submit(fails)

    with pytest.raises(CheckFailed, match="AssertionError: mine"):
        check(T, seeds="0", regressions=None)


def test_a_real_database_is_not_replaced_by_a_backup():
    class T(Idle):
        def update(self, update):
            sqlite3.connect("own.db").backup(real)

    with contextlib.closing(sqlite3.connect("real.db")) as real:
        real.execute("create table kept(x)")
        with pytest.raises(CheckFailed, match="has not opened"):
            check(T, seeds="0", regressions=None)
        assert real.execute("select * from kept").fetchall() == []


def test_a_real_folder_is_not_removed():
    class Removes(Idle):
        def update(self, update):
            Path("kept").rmdir()

    Path("kept").mkdir()
    with pytest.raises(CheckFailed, match="change a real file"):
        check(Removes)
    assert Path("kept").is_dir()
