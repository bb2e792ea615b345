"""A list or a page takes a fixed number of queries, however much the account holds."""

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests import cast
from tests.servers import granted

QUERIES = {
    "/": 14,
    "/agents/": 6,
    "/agents/{agent_id}/": 14,
    "/notifications/": 7,
    "/log/": 10,
    "/sessions/{session_id}/": 8,
    "/v1/agents": 4,
    "/v1/grants": 4,
    "/v1/grant-requests?status=all": 3,
    "/v1/sessions": 4,
    "/v1/sessions/{session_id}/messages": 5,
    "/v1/items/knowledge": 4,
    "/v1/items/knowledge/segments": 4,
    "/v1/log": 4,
}


WRITES = [32, 22]
"""Adding a note and sending a message, with the requests that let grants follow."""


def counts(world):
    browser, found = Client(), {}
    browser.force_login(world.alice.user)
    for route in QUERIES:
        browser.get(route.format(**world.values))  # The first visit writes to the login.
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(route.format(**world.values)).status_code == 200
        found[route] = len(queries)
    return found


def test_query_counts_are_fixed(world):
    alice = world.alice
    world.bot.read_user_data(user_id=alice.id, grant_id=world.grant.id, scope="knowledge:read")
    assert counts(world) == QUERIES
    for number in range(4):
        alice.add_notes([{"title": "More"}])
        alice.send(world.bot.conversation_id, "More.")
        another = cast.agent_of(alice, f"Bot {number}")
        alice.share(another.conversation_id)
        for agent in (world.bot, another):
            grant = granted(alice, agent, "knowledge:read", "profile:read")
            agent.read_user_data(user_id=alice.id, grant_id=grant.id, scope="profile:read")
            agent.request_access(user_id=alice.id, scopes=["contacts:read"], reason="More.")
    assert counts(world) == QUERIES


def test_a_write_takes_no_query_for_a_grant_that_it_does_not_touch(world):
    alice = world.alice

    def writes():
        found = []
        for write in (
            lambda: alice.add_notes([{"title": "More"}]),
            lambda: alice.send(world.bot.conversation_id, "Hi."),
        ):
            with CaptureQueriesContext(connection) as queries:
                write()
            found.append(len(queries))
        return found

    assert writes() == WRITES
    for number in range(4):
        granted(alice, cast.agent_of(alice, f"Bot {number}"), "conversations:read", "contacts:read")
    assert writes() == WRITES
