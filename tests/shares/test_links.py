from datetime import timedelta
from unittest import mock
from uuid import uuid4

import pytest
import time_machine
from django.db import IntegrityError, transaction
from django.utils import timezone

from conversations import lending
from shares import services
from shares.models import KeyBlock, Share
from shares.selectors import live_links
from tests import cast
from tests.cast import refused
from tests.shares.helpers import (
    AWS_KEY,
    allow_public_links,
    assistant,
    audit_rows,
    chat,
    contents,
    http,
    payload,
    session_with,
    user,
)


@pytest.fixture
def session(alice):
    return session_with(alice, chat(2))


def test_sharing_again_gives_the_same_link_and_does_not_move_it(alice, session):
    first = alice.share(session)
    alice.send(session, "later")

    assert alice.share(session) == first
    assert (first.message_watermark, first.view_count, first.expires_at) == (4, 0, None)
    assert len(bytes.fromhex(first.token)) == 32
    assert first.url == f"http://testserver/share/{first.token}"
    assert Share.objects.count() == 1


def test_a_new_link_never_has_an_old_token(alice, session):
    tokens = set()
    for _ in range(3):
        tokens.add(alice.share(session).token)
        alice.revoke_share(session)

    assert len(tokens) == 3


def test_the_database_allows_one_unrevoked_link_for_each_session(alice, session):
    alice.share(session)
    twin = Share.objects.get()
    twin.id, twin.digest = uuid4(), b"another"

    with pytest.raises(IntegrityError), transaction.atomic():
        twin.save()


def test_the_link_takes_the_servers_public_address(alice, session, settings):
    settings.HASHEE_BASE_URL = "https://hashee.example.org"

    assert alice.share(session).url.startswith("https://hashee.example.org/share/")


def test_showing_a_link_gives_its_token_only_with_the_key(alice, session):
    assert alice.get_share(session) is None
    share = alice.share(session)

    without = alice.api.call("GET", f"/v1/sessions/{session}/share")

    assert (without["token"], without["url"], without["messageWatermark"]) == (None, None, 4)
    assert alice.get_share(session) == share


def test_new_messages_appear_only_after_a_refresh(alice, bob, session):
    share, path = alice.share(session), f"/v1/sessions/{session}/share"
    alice.send(session, "later")
    assert "later" not in contents(payload(bob, share.token))
    assert alice.api.call("GET", path)["isBehind"]

    refreshed = alice.refresh_share(session)

    assert (refreshed.token, refreshed.message_watermark, refreshed.view_count) == (share.token, 5, 1)
    assert contents(payload(bob, share.token))[-1] == "later"
    assert not alice.api.call("GET", path)["isBehind"]


def test_a_retracted_message_disappears_at_once(alice, bob, session):
    token = alice.share(session).token

    alice.delete_message(session, 2)

    assert contents(payload(bob, token)) == ["question 1", "question 2", "answer 2"]


def test_an_edit_shows_its_new_text_hides_what_followed_and_lets_the_watermark_fall(alice, bob, session):
    token = alice.share(session).token

    alice.edit_message(session, 3, "asked again")

    assert contents(payload(bob, token)) == ["question 1", "answer 1", "asked again"]
    assert alice.refresh_share(session).message_watermark == 3
    alice.append_messages(session, [assistant("answered again")])
    assert contents(payload(bob, token))[-1] == "asked again"


def test_an_empty_session_can_be_shared(alice, bob):
    share = alice.share(session_with(alice, []))

    page = payload(bob, share.token)

    assert (share.message_watermark, page["messages"], page["hasMore"]) == (0, [], False)


def test_a_side_task_is_shared_without_its_parent(alice, bob):
    parent = session_with(alice, [user("the parent's words")], "The parent's title")
    token = alice.share(session_with(alice, [user("aside")], "Aside", parent_id=parent)).token

    response = http(bob).get(f"/v1/share/{token}")

    assert response.json()["data"]["session"]["sessionType"] == "SIDE_TASK"
    assert contents(response.json()["data"]) == ["aside"]
    assert parent not in response.text
    assert "parent" not in response.text


def test_an_archived_session_can_be_shared(alice, bob, session):
    alice.archive_session(session)

    assert len(payload(bob, alice.share(session).token)["messages"]) == 4


@pytest.mark.parametrize("method", ["post", "get", "put", "delete"])
@pytest.mark.parametrize("key", ["none", "wrong", "right"])
def test_anothers_session_is_refused_before_any_word_about_the_key(alice, bob, session, method, key):
    alice.share(session)
    lent = {"none": "", "wrong": "nonsense", "right": alice.session_key(session)}[key]

    response = getattr(http(bob), method)(
        f"/v1/sessions/{session}/share", headers={"Hashee-Session-Key": lent}
    )

    assert (response.status_code, response.json()["code"]) == (403, "FORBIDDEN")
    assert alice.get_share(session)


@pytest.mark.parametrize("method", ["POST", "PUT"])
def test_making_or_refreshing_needs_this_sessions_key(alice, session, method):
    path, other = f"/v1/sessions/{session}/share", alice.session_key(session_with(alice, []))

    with refused("SESSION_KEY_REQUIRED", 400):
        alice.api.call(method, path)
    for key in (other, "hck_123", "nonsense"):
        with refused("SESSION_KEY_INVALID", 400):
            alice.api.call(method, path, headers={"Hashee-Session-Key": key})
    assert not Share.objects.exists()


def test_a_post_needs_no_body(alice, session):
    response = http(alice).generic(
        "POST", f"/v1/sessions/{session}/share", headers={"Hashee-Session-Key": alice.session_key(session)}
    )

    assert response.json()["data"]["token"] == alice.get_share(session).token


def test_an_agent_can_neither_share_nor_view(alice, bot):
    token = alice.share(bot.conversation_id).token

    for method, path in [
        ("POST", f"/v1/sessions/{bot.conversation_id}/share"),
        ("GET", f"/v1/share/{token}"),
    ]:
        with refused("FORBIDDEN", 403):
            bot.api.call(method, path)
    assert http(bot.made).get(f"/share/{token}").status_code == 403


def test_an_ordinary_token_can_share_export_and_revoke(alice, bob, session):
    ordinary = cast.person(alice.user, full_access=False, vault_key=alice.vault_key)

    token = ordinary.share(session).token
    assert "question 1" in ordinary.export_markdown(session)
    ordinary.revoke_share(session)

    with refused("SHARE_NOT_FOUND", 404):
        payload(bob, token)


def test_without_a_link_a_refresh_is_refused_and_a_revoke_does_nothing(alice, session):
    with refused("SHARE_NOT_FOUND", 404):
        alice.refresh_share(session)
    alice.revoke_share(session)

    assert audit_rows() == []


def test_deleting_a_session_ends_its_link_and_its_side_tasks(alice, session):
    alice.share(session)
    alice.share(session_with(alice, chat(1), parent_id=session))

    alice.delete_session(session)

    assert not Share.objects.exists()
    assert not KeyBlock.objects.exists()
    assert [row.action for row in audit_rows()] == ["CREATE", "CREATE", "DELETE", "DELETE"]


def test_masked_secrets_are_counted_at_creation_and_refresh(alice, bot):
    session = bot.conversation_id
    alice.send(session, f"Use {AWS_KEY} and DB_PASSWORD=hunter22")
    assert alice.share(session).masked_secrets == 2

    bot.send(session, f"I used {AWS_KEY}")
    alice.rename_session(session, f"About {AWS_KEY}")

    assert alice.get_share(session).masked_secrets == 2
    assert alice.refresh_share(session).masked_secrets == 4


@pytest.mark.parametrize("shared_first", [0, 48, 50, 120])
def test_a_refresh_opens_only_the_new_messages_and_shows_them_all(alice, bob, shared_first):
    messages = [assistant(f"{number} {AWS_KEY}") for number in range(shared_first + 3)]
    session = session_with(alice, messages[:shared_first], title=AWS_KEY)
    token = alice.share(session).token
    alice.append_messages(session, messages[shared_first:])

    with mock.patch("conversations.lending.open_message", wraps=lending.open_message) as opening:
        assert alice.refresh_share(session).masked_secrets == len(messages) + 1

    assert opening.call_count == 3
    assert contents(payload(bob, token)) == [f"{number} [REDACTED]" for number in range(len(messages))]


def test_a_refresh_counts_anew_after_an_edit_or_a_deletion(alice):
    session = session_with(alice, [assistant(AWS_KEY), assistant("plain"), user(AWS_KEY)])
    assert alice.share(session).masked_secrets == 2
    alice.edit_message(session, 3, "Never mind.")
    assert alice.refresh_share(session).masked_secrets == 1
    alice.delete_message(session, 1)
    alice.append_messages(session, [assistant("one more")])
    assert alice.refresh_share(session).masked_secrets == 0


def test_an_edit_during_a_refresh_is_counted_by_the_next(alice):
    session = session_with(alice, [user("plain")])
    alice.share(session)
    count_ahead = services._count_ahead

    def then_edit(*arguments):
        counted = count_ahead(*arguments)
        alice.edit_message(session, 1, AWS_KEY)
        return counted

    with mock.patch.object(services, "_count_ahead", then_edit):
        alice.refresh_share(session)
    assert alice.refresh_share(session).masked_secrets == 1


def test_each_change_and_each_page_is_audited_by_prefix_and_id(alice, bob):
    session = session_with(alice, chat(3))
    token = alice.share(session).token
    alice.share(session)
    payload(bob, token, roundLimit=2)
    payload(bob, token, beforeMessageId=3)
    alice.refresh_share(session)
    alice.revoke_share(session)

    rows = audit_rows()

    assert [row.action for row in rows] == ["CREATE", "READ", "READ", "UPDATE", "DELETE"]
    assert [str(row.actor_id) for row in rows] == [alice.id, bob.id, bob.id, alice.id, alice.id]
    assert {(row.object_id, str(row.user_id)) for row in rows} == {
        (f"{token[:8]}:{Share.objects.get().id}", alice.id)
    }
    assert [row.metadata for row in rows[1:3]] == [{"first": 3, "last": 6}, {"first": 1, "last": 2}]


def test_live_links_are_ones_own_that_have_not_ended(alice, bob, session):
    allow_public_links()
    revoked, expiring = session_with(alice, []), session_with(alice, [])
    alice.share(session)
    alice.share(revoked)
    alice.revoke_share(revoked)
    alice.share(expiring, public_days=1)
    bob.share(session_with(bob, []))

    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert [str(link.session_id) for link in live_links(alice.actor, timezone.now())] == [session]
