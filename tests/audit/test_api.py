from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.utils import timezone

from hashee_sdk.formats.primitives import unb64
from hashee_sdk.transparency import leaves, merkle
from hashee_sdk.transparency.checkpoints import Verifier
from tests.audit.helpers import log_reads, read, row_of
from tests.cast import refused


def head_for(person):
    answer = person.api.call("GET", "/v1/log/checkpoint")
    return Verifier.parse(answer["verifier_key"]).open(answer["checkpoint"])


def all_pages(person, path, **query):
    found, cursor = [], None
    while True:
        page = person.api.call("GET", path, query={"limit": 2, "cursor": cursor, **query})
        assert page["rows"]
        found += page["rows"]
        if not (cursor := page["next_cursor"]):
            return found


@pytest.mark.parametrize("path", ["/v1/log", "/v1/grants/{}/log"])
def test_pages_give_each_row_once_oldest_first(alice, grant, path):
    log_reads(2)
    rows = all_pages(alice, path.format(grant.id))
    assert [(row["number"], row["action"]) for row in rows] == list(
        enumerate(["granted", "read", "read", "denied"], 1)
    )


def test_a_grants_rows_keep_their_order_when_clocks_disagree(alice):
    grant_id = uuid4()
    for number in range(1, 6):
        at = timezone.now() - timedelta(seconds=number)
        log_reads(1, first=number, grant_id=grant_id, user_id=UUID(alice.id), at=at)
    assert [row["number"] for row in all_pages(alice, f"/v1/grants/{grant_id}/log")] == [1, 2, 3, 4, 5]


def test_filters(alice, bot, other_bot, grant):
    assert [row.number for row in alice.access_log(agent_id=bot.id, action="read")] == [2, 3]
    assert [row.number for row in alice.access_log(scope="contacts:read", action="denied")] == [4]
    assert [row.number for row in alice.access_log(last=2)] == [3, 4]
    assert not alice.access_log(agent_id=other_bot.id)


def test_a_person_gets_only_their_own_rows(alice, bob, bot, grant):
    assert bob.api.call("GET", "/v1/log", query={"agent_id": bot.id})["rows"] == []
    assert {row["user_id"] for row in all_pages(bob, "/v1/audit-log")} == {bob.id}
    with refused("GRANT_NOT_FOUND", 404):
        bob.access_log(grant_id=grant.id)
    body = {"size": head_for(bob).size, "ids": [row_of(grant, 2).id]}
    assert bob.api.call("POST", "/v1/log/proofs", body) == {"proofs": []}
    for path in ("/v1/log", "/v1/audit-log", "/v1/log/checkpoint", f"/v1/grants/{grant.id}/log"):
        with refused("FORBIDDEN"):
            bot.api.call("GET", path)


def test_proofs_hold_for_older_sizes_too(alice, bot, grant):
    old = head_for(alice)
    read(bot, alice, grant)
    log_reads(37)
    new = head_for(alice)
    assert new.size == old.size + 38
    answer = alice.api.call("GET", "/v1/log/consistency", query={"old_size": old.size, "size": new.size})
    assert merkle.is_consistent(old.size, old.root, new.size, new.root, list(map(unb64, answer["proof"])))
    rows = {row["id"]: row for row in all_pages(alice, "/v1/log")}
    for head, count in ((old, 4), (new, 5)):
        proofs = alice.api.call("POST", "/v1/log/proofs", {"size": head.size, "ids": list(rows)})["proofs"]
        assert len(proofs) == count
        for each in proofs:
            leaf, path = leaves.hash_of(leaves.ACCESS_LOG, rows[each["id"]]), list(map(unb64, each["proof"]))
            assert merkle.is_included(leaf, each["position"], head.size, path, head.root)


@pytest.mark.parametrize(
    ("path", "query", "field"),
    [
        ("/v1/log", {"limit": 0}, "limit"),
        ("/v1/log", {"limit": 1001}, "limit"),
        ("/v1/log", {"cursor": "x"}, "cursor"),
        ("/v1/log", {"scope": "\0"}, "scope"),
        ("/v1/log", {"action": "x"}, "action"),
        ("/v1/log", {"user_id": uuid4()}, "user_id"),
        ("/v1/log/consistency", {"old_size": 0, "size": 1}, "old_size"),
        ("/v1/log/consistency", {"old_size": 2, "size": 1}, "old_size"),
        ("/v1/log/consistency", {"old_size": 1, "size": 10**9}, "size"),
    ],
)
def test_bad_input_names_its_field(alice, path, query, field):
    head_for(alice)
    with refused("INVALID_REQUEST", 400, match=f": {field}:"):
        alice.api.call("GET", path, query=query)
