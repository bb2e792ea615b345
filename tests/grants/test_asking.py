import pytest

from audit.models import AuditLog
from grants import asking
from hashee_sdk import limits
from tests import cast
from tests.cast import events_of, refused
from tests.grants.helpers import KNOWLEDGE, ask, later


def artifact(artifact_id="01HZX", scopes=({"id": KNOWLEDGE, "duration_days": 30},), **payload):
    request = {"scopes": list(scopes), "reason": "我需要读取你的笔记。", "revocable": True}
    labels = {"approve_label": "授权", "reject_label": "拒绝", "timeout_s": 86400}
    return {
        "artifact_id": artifact_id,
        "subtype": "approval",
        "title": "申请数据访问",
        "payload": {"request": request, **labels, **payload},
    }


def test_an_artifact_reaches_the_person_and_its_answer_names_it(alice, bot):
    sent = bot.send_artifact(bot.conversation_id, artifact())

    [waiting] = alice.requests()
    assert (waiting.id, waiting.agent_name, waiting.reason) == (sent.id, "DemoBot", "我需要读取你的笔记。")
    assert sent.url == f"http://testserver/requests/{sent.id}/"
    assert events_of(alice, "system.grant_requested")[0].payload["conversation_id"] == bot.conversation_id

    grant = alice.approve(sent.id)

    [response] = events_of(bot, "artifact_response")
    assert str(response.sender_id) == alice.id
    assert (response.payload["ref_artifact"], response.payload["action"]) == ("01HZX", "approve")
    assert response.payload["payload"]["grant_id"] == grant.id == sent.wait().id
    assert alice.requests() == []


def test_repeating_an_artifact_is_harmless_and_reusing_its_id_is_refused(alice, bot):
    first = bot.send_artifact(bot.conversation_id, artifact())
    assert bot.send_artifact(bot.conversation_id, {"artifact": artifact()}).id == first.id
    assert len(events_of(alice, "system.grant_requested")) == 1
    with refused("CONFLICT"):
        bot.send_artifact(bot.conversation_id, artifact(scopes=[{"id": "contacts:read"}]))


def test_a_rejection_tells_the_agent_why_and_is_audited(alice, bot):
    request = ask(bot, alice)
    alice.reject(request.id, "Not today.")

    [response] = events_of(bot, "artifact_response")
    assert (response.payload["action"], response.payload["payload"]) == ("reject", {"reason": "Not today."})
    assert request.wait() is None
    rows = AuditLog.objects.filter(object_type="grant.request", object_id=request.id).order_by("id")
    assert [row.action for row in rows] == ["CREATE", "UPDATE"]
    with refused("REQUEST_CLOSED", 409):
        alice.approve(request.id)


def test_a_request_lapses_by_the_clock_and_the_agent_hears_once(alice, bot):
    request = ask(bot, alice, timeout_s=60)
    with later(seconds=61):
        assert alice.requests() == []
        assert bot.request(request.id).status == "lapsed"
        with refused("REQUEST_CLOSED"):
            alice.approve(request.id)
        asking.lapse_due()
        asking.lapse_due()
    assert [event.payload["action"] for event in events_of(bot, "artifact_response")] == ["timeout"]


def test_waiting_can_time_out(alice, bot):
    with refused("TIMEOUT"):
        ask(bot, alice).wait(timeout=0.1)


def test_asking_needs_a_relation(alice, bob, bot):
    with refused("FORBIDDEN", 403):
        ask(bot, bob)
    with refused("FORBIDDEN"):
        cast.agent_of(alice, "Stranger", connect=False).send_artifact(bot.conversation_id, artifact())


def test_a_relation_grants_nothing(bot):
    assert bot.grants(ended=True) == []


def test_only_the_person_asked_can_answer(alice, bob, bot):
    request = ask(bot, alice)
    with refused("NOT_FOUND"):
        bob.reject(request.id)
    with refused("FORBIDDEN"):
        cast.person(alice.user, full_access=False, vault_key=alice.vault_key).approve(request.id)
    assert bot.request(request.id).status == "pending"


@pytest.mark.parametrize(
    ("scope", "field"),
    [
        ({"id": "everything:read"}, "id"),
        ({"id": KNOWLEDGE, "duration_days": 366}, "duration_days"),
        ({"id": KNOWLEDGE, "duration_days": -2}, "duration_days"),
        ({"id": KNOWLEDGE, "duration": 1}, "duration"),
        ({"id": KNOWLEDGE, "lookback_days": 3}, "lookback_days"),
    ],
)
def test_a_bad_scope_is_refused_by_field(alice, bot, scope, field):
    with refused("INVALID_REQUEST", 400, match=rf"scopes\.0\.{field}: "):
        ask(bot, alice, scope)


@pytest.mark.parametrize(("days", "lookback"), [(12, 12), (0, 7), (-1, 7)])
def test_the_look_back_defaults_to_the_duration(alice, bot, days, lookback):
    request = ask(bot, alice, {"id": "conversations:read", "duration_days": days})
    assert request.scopes[0]["lookback_days"] == lookback


def test_an_agent_cannot_flood_a_person(alice, bot):
    first, *_ = (ask(bot, alice) for _ in range(limits.OPEN_REQUESTS))
    with refused("RATE_LIMITED", 429):
        ask(bot, alice)
    alice.reject(first.id)
    assert ask(bot, alice).status == "pending"


def test_a_card_never_goes_to_another_person_than_the_one_named(alice, bob, bot):
    with refused("INVALID_REQUEST", match="conversation_id"):
        ask(bot, alice, conversation_id=bob.connect(bot.made.connect_url).conversation_id)
