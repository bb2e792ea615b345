"""On whichever database this run uses. HASHEE_TEST_KILLS=50 makes the long run."""

import os
import random
import signal
import time
from contextlib import ExitStack

import httpx
import pytest

from tests import postgres
from tests.ops.load import SCOPE, Load
from tests.ops.probes import SmallDisk, connect, eventually, get, workers
from tests.servers import POSTGRES_URL, Server, connected_agent, granted

pytestmark = pytest.mark.slow
KILLS = int(os.environ.get("HASHEE_TEST_KILLS", "2"))


@pytest.mark.timeout(300 + 30 * KILLS)
def test_being_killed_breaks_no_promise(tmp_path, caplog):
    caplog.set_level("ERROR", "hashee_sdk")
    dice, checkpoint = random.Random(1), tmp_path / "checkpoint"
    with Server(tmp_path, HASHEE_RATE_LIMIT="0") as server:
        with Load(server) as load:
            load.await_progress()
            checkpoint.write_text(server.manage("audit", "checkpoint").stdout)
            for _ in range(KILLS):
                time.sleep(dice.uniform(0, 0.5))
                server.kill()
                eventually(lambda: not _answers(server))
                server.start()
                load.await_progress()  # So that the next kill finds every client at work, not backing off.
        load.check(checkpoint)
    print(f"{KILLS} kills: {dict(load.done)}, {len(load.events)} events, refusals {dict(load.refusals)}")


def test_a_killed_worker_is_replaced_and_a_stop_closes_open_streams(tmp_path):
    with (
        Server(tmp_path) as server,
        httpx.Client(base_url=server.url, verify=False) as http,
        ExitStack() as held,
    ):
        http.headers["Authorization"] = f"Bearer {server.account().token}"
        victim = workers(server)[0]
        os.kill(victim, signal.SIGKILL)
        eventually(lambda: len(set(workers(server)) - {victim}) == 2)
        streams = [held.enter_context(http.stream("GET", "/v1/events")) for _ in range(20)]

        server.process.terminate()

        # A worker that had to be killed would cut these short, which httpx raises.
        assert [stream.read() for stream in streams] == [b": \n\n"] * 20
        assert server.process.wait(30) == 0
        assert not _answers(server)


def test_a_locked_database_gives_503_and_no_data_and_the_server_recovers(tmp_path):
    with Server(tmp_path) as server:
        person = server.account().client
        agent = connected_agent(person)
        path = f"/v1/agents/{agent.id}/grants/{granted(person, agent, SCOPE).id}/data"
        read = {"token": agent.made.token, "params": {"user_id": person.id, "scope": SCOPE}}

        with connect(server) as holder:
            holder.execute("BEGIN; LOCK TABLE grant_access_log" if POSTGRES_URL else "BEGIN IMMEDIATE")
            answer = get(server, path, **read)

        assert (answer.status_code, answer.json()["data"], answer.headers["Retry-After"]) == (503, None, "1")
        assert {get(server, path, **read).status_code for _ in range(20)} == {200}
        assert len(person.access_log(action="read")) == 20


def test_a_full_disk_breaks_no_promise(tmp_path):
    with ExitStack() as stack:
        disk = stack.enter_context(SmallDisk(128))
        url = stack.enter_context(postgres.Cluster(inside=disk.path)).url if POSTGRES_URL else ""
        server = stack.enter_context(Server(disk.path / "node", postgres=url, HASHEE_RATE_LIMIT="0"))
        with Load(server) as load:
            load.await_progress()
            with disk.full():
                eventually(lambda: load.faults or load.refusals["UNAVAILABLE", "answered"] >= 2, 90)
            load.await_progress()
        load.check()


def _answers(server):
    try:
        return get(server, "/healthz")
    except httpx.TransportError:
        return False
