"""A mistake in a task fails the schedule, however the task was started."""

import asyncio
import contextlib

import anyio
import pytest
from cluster import HUB, Idle, cluster_of


def errors_of(start):
    class Subject(Idle):
        @staticmethod
        async def server(host):
            await start(host)

    with cluster_of(Subject) as cluster:
        cluster.boot(HUB)
        for _ in range(8):
            cluster.wait(1000)
            cluster.ask(HUB, "tick")
        return cluster.errors()


async def fails(error):
    await asyncio.sleep(1)
    raise error


async def in_a_group(error):
    async with anyio.create_task_group() as group:
        group.start_soon(fails, error)


async def under_wait(error):
    await asyncio.wait([asyncio.create_task(fails(error))])


def in_a_task(work):
    async def start(_):
        start.task = asyncio.create_task(work)

    return start


@pytest.mark.parametrize("kind", [AssertionError, NameError])
@pytest.mark.parametrize("run", [in_a_group, under_wait])
def test_a_mistake_counts_in_a_group_and_under_wait(run, kind):
    assert errors_of(in_a_task(run(kind("mine"))))[0].startswith(f"{kind.__name__}: mine")


def test_a_lost_connection_in_a_group_does_not_count():
    assert not errors_of(in_a_task(in_a_group(BrokenPipeError())))


def test_an_error_may_be_asked_for_when_a_long_wait_ends():
    async def careful():
        early = asyncio.create_task(fails(KeyError("absent")))
        await asyncio.wait([early, asyncio.create_task(asyncio.sleep(5))])
        await asyncio.sleep(0.5)
        with contextlib.suppress(KeyError):
            await early

    assert not errors_of(in_a_task(careful()))


def test_a_mistake_counts_in_a_lifespan_that_has_started():
    async def with_a_job(scope, receive, send):
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await in_a_group(NameError("mine"))

    async def with_no_lifespan(scope, receive, send):
        assert scope["type"] == "http"

    assert errors_of(lambda host: host.serve(with_a_job))[0].startswith("NameError: mine")
    assert not errors_of(lambda host: host.serve(with_no_lifespan))
