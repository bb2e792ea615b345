from datetime import timedelta

import pytest
import time_machine

from events.models import Notification
from grants import ending
from grants.models import GrantScope, Wrap
from hashee_sdk import UserClient, limits
from portal import workflows
from tests import cast
from tests.cast import events_of, refused
from tests.grants.helpers import KNOWLEDGE, actions, ask, later, note, read, titles
from tests.servers import granted

ONCE = {"id": KNOWLEDGE, "duration_days": 0}


def assert_expired_exactly_once(person, bot, grant):
    for _ in range(2):
        with refused("GRANT_EXPIRED", 403):
            read(bot, grant)
        ending.expire_due()
    person.revoke(grant.id)
    [row] = person.access_log(grant_id=grant.id, action="expired")
    assert row.revoked_by == "system"
    assert person.access_log(grant_id=grant.id, scope=KNOWLEDGE, action="revoked") == []
    [event] = events_of(bot, "grant.expired")
    assert event.payload == {"grant_id": grant.id, "scope": KNOWLEDGE, "user_id": person.id}


def test_revoking_one_scope_leaves_the_others(alice, bot):
    grant = granted(alice, bot, KNOWLEDGE, "contacts:read")
    for _ in range(2):
        after = alice.revoke(grant.id, scope=KNOWLEDGE)

    assert (after.status, [scope.status for scope in after.scopes]) == ("active", ["revoked", "active"])
    with refused("GRANT_REVOKED", 403):
        read(bot, grant)
    assert read(bot, grant, "contacts:read") == []
    [event] = events_of(bot, "grant.revoked")
    assert event.payload == {"grant_id": grant.id, "scope": KNOWLEDGE, "user_id": alice.id}
    assert [(row.scope, row.revoked_by) for row in alice.access_log(action="revoked")] == [
        (KNOWLEDGE, "user")
    ]


def test_revoking_needs_no_vault_key_and_no_full_access(alice, bot):
    grant = granted(alice, bot, KNOWLEDGE, "profile:read")
    token = cast.person(alice.user, full_access=False).token
    assert UserClient(cast.URL, token=token, transport=cast.InProcess()).revoke(grant.id).status == "revoked"
    assert bot.grants() == []


def test_a_misnamed_scope_is_no_successful_revoke(alice, bob, bot):
    grant = granted(alice, bot, KNOWLEDGE)
    with refused("SCOPE_NOT_GRANTED"):
        alice.revoke(grant.id, scope="contacts:read")
    with refused("INVALID_REQUEST"):
        alice.revoke(grant.id, scope="knowledge")
    with refused("GRANT_NOT_FOUND"):
        bob.revoke(grant.id)


def test_an_ended_scope_loses_its_key_at_once_and_its_wraps_in_housekeeping(alice, bot, monkeypatch):
    alice.add_notes(note(str(n)) for n in range(5))
    kept, grant = granted(alice, bot, KNOWLEDGE), granted(alice, bot, KNOWLEDGE)
    alice.revoke(grant.id)
    assert GrantScope.objects.get(grant_id=grant.id).key_box is None

    monkeypatch.setattr(limits, "WRAP_BATCH", 2)
    for remaining in (3, 1, 0, 0):
        ending.purge_wraps()
        assert Wrap.objects.filter(scope__grant_id=grant.id).count() == remaining
    assert len(read(bot, kept)) == 5


def test_an_agent_can_give_a_grant_back(alice, bot, other_bot):
    grant = granted(alice, bot, KNOWLEDGE)
    with refused("GRANT_NOT_FOUND"):
        other_bot.release(grant.id)
    bot.release(grant.id)
    bot.release(grant.id)

    [event] = events_of(alice, "system.grant_released")
    assert event.payload == {"grant_id": grant.id, "scope": KNOWLEDGE, "agent_id": bot.id}
    assert Notification.objects.filter(type="system.grant_released").count() == 1
    assert [row.revoked_by for row in alice.access_log(action="revoked")] == ["agent"]
    with refused("GRANT_REVOKED"):
        read(bot, grant)


def test_ending_a_relation_ends_its_grants_and_requests_for_good(alice, bot, other_bot):
    grant, untouched = granted(alice, bot, KNOWLEDGE), granted(alice, other_bot, KNOWLEDGE)
    waiting = ask(bot, alice)
    alice.disconnect(bot.id)
    alice.disconnect(bot.id)

    assert [event.type for event in events_of(bot)][-3:] == [
        "grant.revoked",
        "artifact_response",
        "relation.ended",
    ]
    assert waiting.wait(0) is None
    with refused("FORBIDDEN"):
        bot.send(bot.conversation_id, "Still there?")
    assert alice.connect(bot.made.connect_url).conversation_id == bot.conversation_id
    with refused("GRANT_REVOKED"):
        read(bot, grant)
    assert read(other_bot, untouched) == []


@pytest.mark.parametrize("noticed_by", ["a read", "housekeeping"])
def test_a_scope_ends_at_its_end_exactly(alice, bot, noticed_by):
    grant = granted(
        alice, bot, {"id": KNOWLEDGE, "duration_days": 1}, {"id": "contacts:read", "duration_days": 2}
    )
    end = grant.scopes[0].expires_at
    with time_machine.travel(end - timedelta(milliseconds=1), tick=False):
        ending.expire_due()
        read(bot, grant)
    with time_machine.travel(end, tick=False):
        if noticed_by == "housekeeping":
            ending.expire_due()
            assert len(events_of(bot, "grant.expired")) == 1
        read(bot, grant, "contacts:read")
        assert_expired_exactly_once(alice, bot, grant)


def test_a_one_time_scope_is_one_forward_pass_over_what_existed(alice, bot):
    first, *_ = alice.add_notes(note(n) for n in "abcde")
    grant = granted(alice, bot, ONCE)
    alice.add_notes([note("later")])

    assert titles(read(bot, grant, limit=2)) == ["a", "b"]
    alice.update_note(first, title="edited")
    assert titles(read(bot, grant, limit=2, cursor="0")) == ["c", "d"]
    last = read(bot, grant, limit=1)
    assert (titles(last), last.next_cursor, last.pending) == (["e"], None, 0)
    assert actions(alice, grant) == ["granted", "read", "read", "read", "expired"]
    assert_expired_exactly_once(alice, bot, grant)


def test_a_one_time_pass_lasts_ten_minutes_from_its_first_page(alice, bot):
    alice.add_notes(note(n) for n in "abcd")
    grant = granted(alice, bot, ONCE)
    with later(hours=5):
        read(bot, grant, limit=1)
        with later(minutes=9):
            read(bot, grant, limit=1)
        with later(minutes=10, seconds=1):
            assert_expired_exactly_once(alice, bot, grant)


def test_an_unread_one_time_scope_ends_after_a_day(alice, bot):
    grant = granted(alice, bot, ONCE)
    with later(hours=24):
        assert_expired_exactly_once(alice, bot, grant)


def test_a_one_time_profile_is_read_once(alice, bot):
    grant = granted(alice, bot, {"id": "profile:read", "duration_days": 0})
    assert len(read(bot, grant, "profile:read")) == 1
    with refused("GRANT_EXPIRED"):
        read(bot, grant, "profile:read")


def test_a_reset_vault_ends_everything_and_its_new_keys_need_trust(alice, bot):
    alice.add_notes([note("old")])
    old = granted(alice, bot, KNOWLEDGE)
    read(bot, old)
    workflows.reset_vault(actor=alice.actor)

    with refused("GRANT_REVOKED"):
        read(bot, old)
    anew = cast.person(alice.user)
    assert anew.notes() == anew.sessions() == []
    with refused("KEY_INVALID"):
        cast.person(alice.user, vault_key=alice.vault_key).notes()
    with refused("VERIFICATION_FAILED"):
        alice.add_notes([note("sealed under the old key")])
    assert actions(anew, old) == ["granted", "read", "revoked", "denied"]

    anew.connect(bot.made.connect_url)
    anew.add_notes([note("new")])
    new = granted(anew, bot, KNOWLEDGE)
    with refused("PEER_KEY_CHANGED"):
        read(bot, new)
    bot.trust(anew.id)
    assert titles(read(bot, new)) == ["new"]


def test_a_one_time_pass_is_told_of_what_an_edit_took_from_it(alice, bot):
    first, _ = alice.add_notes([note("a"), note("b")])
    grant = granted(alice, bot, ONCE)
    alice.update_note(first, title="edited")
    page = read(bot, grant)
    assert (titles(page), page.pending) == (["b"], 1)
