from datetime import timedelta
from uuid import uuid4

import pytest

from grants.models import Wrap
from hashee_sdk import limits
from hashee_sdk.formats.consent import DAY_MS, Consent, Term
from hashee_sdk.formats.primitives import now_ms
from hashee_sdk.user.grants import choose
from tests import cast
from tests.cast import events_of, refused
from tests.grants.helpers import KNOWLEDGE, actions, ask, note, read, titles
from tests.servers import granted


def begin_approval(person, request):
    """Only the first step of `approve`, as if the tab were closed then."""
    asked = person.request(request.id)
    return person.api.call(
        "POST", f"/v1/grant-requests/{asked.id}/approve", person._consent(asked, choose(asked, None))
    )


def test_the_person_can_approve_less_and_the_agent_is_told_exactly_what(alice, bot):
    grant = granted(
        alice,
        bot,
        KNOWLEDGE,
        "contacts:read",
        choices=[{"id": KNOWLEDGE, "duration_days": 2, "tags": ["work"]}],
    )

    [scope] = events_of(bot, "artifact_response")[0].payload["payload"]["scopes"]
    assert (scope["id"], scope["narrowed_to_tags"]) == (KNOWLEDGE, True)
    assert grant.scopes[0].expires_at == grant.created_at + timedelta(days=2)
    with refused("SCOPE_NOT_GRANTED", 403):
        read(bot, grant, "contacts:read")


def test_a_permanent_scope_needs_the_persons_own_word(alice, bot):
    forever = {"id": KNOWLEDGE, "duration_days": -1}
    by_default = granted(alice, bot, forever)
    assert by_default.scopes[0].expires_at == by_default.created_at + timedelta(days=30)
    assert granted(alice, bot, forever, choices=[forever]).scopes[0].expires_at is None


@pytest.mark.parametrize(
    "choices",
    [
        [],
        ["contacts:read"],
        [{"id": KNOWLEDGE, "tags": []}],
        [{"id": KNOWLEDGE, "tags": "work"}],
        [{"id": KNOWLEDGE, "tag": ["a"]}],
    ],
)
def test_an_unclear_choice_approves_nothing(alice, bot, choices):
    with refused("INVALID_REQUEST"):
        granted(alice, bot, KNOWLEDGE, choices=choices)
    assert alice.grants() == []


def test_an_interrupted_approval_serves_nothing_and_resumes(alice, bot, monkeypatch):
    monkeypatch.setattr(limits, "WRAP_BATCH", 2)
    alice.add_notes(note(str(n)) for n in range(5))
    request = ask(bot, alice)
    begun = begin_approval(alice, request)

    assert (begun["status"], begun["to_wrap"]) == ("wrapping", 5)
    assert (bot.request(request.id).status, bot.request(request.id).grant_id) == ("pending", None)
    assert events_of(bot, "artifact_response") == bot.grants() == []
    with refused("GRANT_NOT_FOUND"):
        read(bot, alice.grant(begun["id"]))

    progress = []
    grant = alice.approve(request.id, on_progress=lambda done, _: progress.append(done))

    assert (grant.id, grant.status, progress) == (begun["id"], "active", [0, 2, 4, 5])
    assert titles(read(bot, grant)) == list("01234")
    assert len(events_of(bot, "artifact_response")) == 1


def test_unlocking_finishes_an_interrupted_approval(alice, bot):
    alice.add_notes([note("a")])
    request = ask(bot, alice)
    begin_approval(alice, request)
    cast.person(alice.user, vault_key=alice.vault_key).sessions()
    assert titles(read(bot, request.wait(0))) == ["a"]


def test_revoking_an_interrupted_approval_is_a_rejection_to_the_agent(alice, bot):
    alice.add_notes([note("a")])
    request = ask(bot, alice)
    alice.revoke(begin_approval(alice, request)["id"])
    assert [event.type for event in events_of(bot)] == ["relation.established", "artifact_response"]
    assert request.wait(0) is None


def test_a_skipped_wrap_stays_pending(alice, bot):
    grant = granted(alice, bot, KNOWLEDGE)
    alice.api.call(
        "POST",
        "/v1/items/knowledge",
        {"items": [alice.seal_record("knowledge", str(uuid4()), note(n)) for n in "ab"]},
    )
    [job] = alice.api.call("POST", "/v1/wraps", {})["work"]
    only_the_second = [[job["headers"][1][0], bytes(73)]]
    alice.api.call(
        "POST",
        "/v1/wraps",
        {"done": [{"grant_id": grant.id, "scope": KNOWLEDGE, "envelopes": only_the_second}]},
    )
    assert (read(bot, grant).pending, Wrap.objects.count()) == (2, 0)


def test_approving_twice_makes_one_grant(alice, bot):
    request = ask(bot, alice)
    grant = alice.approve(request.id)
    with refused("REQUEST_CLOSED"):
        alice.approve(request.id)
    assert [each.id for each in alice.grants()] == [grant.id]
    assert actions(alice, grant) == ["granted"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda c: c._replace(agent_id=str(uuid4())),
        lambda c: c._replace(issued_ms=c.issued_ms - DAY_MS),
        lambda c: c._replace(terms=()),
        lambda c: c._replace(terms=c.terms * 2),
        lambda c: c._replace(terms=(c.terms[0]._replace(scope_id="contacts:read"),)),
        lambda c: c._replace(terms=(c.terms[0]._replace(ends_ms=c.issued_ms + 366 * DAY_MS),)),
        lambda c: c._replace(terms=(c.terms[0]._replace(ends_ms=0, one_time=True),)),
    ],
)
def test_the_server_refuses_a_consent_that_does_not_fit_the_request(alice, bot, spoil):
    request, now = ask(bot, alice), now_ms()
    good = Consent(alice.id, str(uuid4()), bot.id, bot._key.public, now, (Term.of(KNOWLEDGE, now, 1, 0),))

    def submit(consent):
        body = {
            "statement": consent.encode(),
            "signature": alice.vault.sign(consent.encode()),
            "key_boxes": {KNOWLEDGE: b"box"},
        }
        return alice.api.call("POST", f"/v1/grant-requests/{request.id}/approve", body)

    with refused("INVALID_REQUEST", match="statement"):
        submit(spoil(good))
    assert submit(good)["id"] == submit(good)["id"] == good.grant_id


def test_an_interrupted_approval_can_be_rejected_but_not_reshaped(alice, bot):
    alice.add_notes([note("a")])
    request = ask(bot, alice, KNOWLEDGE, "contacts:read")
    begun = begin_approval(alice, request)
    with refused("REQUEST_CLOSED"):
        alice.approve(request.id, scopes=[KNOWLEDGE])

    alice.reject(request.id, "On second thoughts, no.")
    alice.catch_up()

    assert alice.grant(begun["id"]).status == "revoked"
    [response] = events_of(bot, "artifact_response")
    assert response.payload["payload"] == {"reason": "On second thoughts, no."}
