"""Races on a real server with two worker processes."""

import http.client
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from hashee_sdk import HasheeError, UserClient
from tests.grants.helpers import KNOWLEDGE, ask, note, read, titles
from tests.servers import connected_agent, granted

pytestmark = pytest.mark.slow

READERS = 16
ROUNDS = 200


@pytest.fixture
def account(server):
    return server.account()


@pytest.fixture
def alice(account):
    return account.client


@pytest.fixture
def bot(alice):
    return connected_agent(alice)


@pytest.fixture
def second_browser(server, account):
    return UserClient(server.url, token=account.token, vault_key=account.vault_key)


@pytest.fixture
def race():
    """Start the calls together, each a seeded moment apart. A refusal comes back as its code."""
    jitter = random.Random(7)

    def run(*calls, spread_s=0.01):
        gate = threading.Barrier(len(calls))

        def one(call, delay):
            gate.wait()
            time.sleep(delay)
            try:
                return call()
            except HasheeError as error:
                return error.code

        return list(pool.map(one, calls, [jitter.uniform(0, spread_s) for _ in calls]))

    with ThreadPoolExecutor(READERS + 1) as pool:
        yield run


@pytest.mark.timeout(900)
def test_no_read_that_starts_after_a_revoke_succeeds_and_every_success_is_logged(server, alice, bot, race):
    alice.add_notes([note("a")])
    connections = [http.client.HTTPConnection(server.url.removeprefix("http://")) for _ in range(READERS)]
    headers = {"Authorization": f"Bearer {bot.made.token}"}

    def read_until_refused(connection, path, first_read):
        succeeded = []
        while True:
            started = time.monotonic()
            connection.request("GET", path, headers=headers)
            code = json.load(connection.getresponse())["code"]
            first_read.set()
            if code != "OK":
                assert code == "GRANT_REVOKED"
                return succeeded
            succeeded.append(started)

    def revoke(grant, first_read):
        first_read.wait()
        alice.revoke(grant.id)
        return time.monotonic()

    for _ in range(ROUNDS):
        grant, first_read = granted(alice, bot, KNOWLEDGE), threading.Event()
        path = f"/v1/agents/{bot.id}/grants/{grant.id}/data?user_id={alice.id}&scope={KNOWLEDGE}"
        readers = [partial(read_until_refused, connection, path, first_read) for connection in connections]
        revoked_at, *starts = race(partial(revoke, grant, first_read), *readers)

        succeeded = [started for each in starts for started in each]
        assert max(succeeded) < revoked_at
        rows = alice.access_log(grant_id=grant.id)
        assert [row.action for row in rows] == [
            "granted",
            *["read"] * len(succeeded),
            "revoked",
            *["denied"] * READERS,
        ]
        assert [row.number for row in rows] == list(range(1, len(rows) + 1))


def test_two_approvals_at_once_make_one_grant(alice, second_browser, bot, race):
    alice.add_notes([note("a")])
    for _ in range(ROUNDS):
        request = alice.request(ask(bot, alice).id)
        results = race(
            partial(alice.approve, request), partial(second_browser.approve, request), spread_s=0.003
        )
        [grant] = [result for result in results if result != "REQUEST_CLOSED"]
        assert titles(read(bot, grant)) == ["a"]
        bot.release(grant.id)
    responses = [event for event in bot.events(idle_timeout=3) if event.type == "artifact_response"]
    assert len(alice.grants()) == len(responses) == ROUNDS


def test_no_grant_outlives_the_relation_that_it_raced(alice, second_browser, bot, race):
    alice.add_notes([note("a")])
    outcomes = set()
    end_relation = partial(second_browser.api.call, "DELETE", f"/v1/agents/{bot.id}/relation")
    for _ in range(ROUNDS):
        request = alice.request(ask(bot, alice).id)
        approved, _ = race(partial(alice.approve, request), end_relation, spread_s=0.03)
        outcomes.add(approved if isinstance(approved, str) else "approved")
        if not isinstance(approved, str):
            assert alice.grant(approved.id).status == "revoked"
        assert bot.request(request.id).status != "pending"
        alice.connect(bot.made.connect_url)
    assert outcomes == {"approved", "REQUEST_CLOSED"}
    assert {grant.status for grant in alice.grants()} == {"revoked"}


def test_an_edit_that_races_wrapping_is_read_whole_or_counted_as_pending(alice, second_browser, bot, race):
    [note_id] = alice.add_notes([note("0")])
    for number in range(1, ROUNDS + 1):
        request = ask(bot, alice)
        # Written without the catch-up that follows an ordinary write, so that only the approval wraps.
        edit = {"items": [second_browser.seal_record("knowledge", note_id, note(str(number)))]}
        write = partial(second_browser.api.call, "POST", "/v1/items/knowledge", edit)
        grant, _ = race(partial(alice.approve, request.id), write, spread_s=0.04)

        page = read(bot, grant)
        assert (titles(page), page.pending) in (([str(number)], 0), ([], 1))
        if page.pending:
            alice.catch_up()
            assert titles(read(bot, grant)) == [str(number)]
        bot.release(grant.id)


def test_a_one_time_scope_serves_each_item_once_to_concurrent_readers(alice, bot, race):
    alice.add_notes(note(f"{n:02}") for n in range(40))
    for _ in range(10):
        grant = granted(alice, bot, {"id": KNOWLEDGE, "duration_days": 0})
        pages = race(*[partial(read, bot, grant, limit=4)] * READERS)
        assert pages.count("GRANT_EXPIRED") == READERS - 10
        assert sorted(title for page in pages if page != "GRANT_EXPIRED" for title in titles(page)) == [
            f"{n:02}" for n in range(40)
        ]
        assert len(alice.access_log(grant_id=grant.id, action="expired")) == 1
