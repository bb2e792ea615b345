from datetime import timedelta
from unittest import mock

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from accounts import people
from core.actors import SYSTEM
from hashee_sdk import limits
from tests import cast
from tests.cast import refused
from tests.grants.helpers import KNOWLEDGE, actions, ask, later, note, read, titles
from tests.servers import granted


def contents(items):
    return [item["content"] for item in items]


def test_each_scope_serves_its_own_data(alice, bot, other_bot):
    alice.add_notes([note("n")])
    alice.add_bookmarks([{"title": "b", "url": "https://example.org/"}])
    alice.add_contacts([{"name": "Mei", "email": "mei@example.org"}])
    alice.set_profile({"phone": "555"})
    alice.send(bot.conversation_id, "to the bot")
    alice.send(other_bot.conversation_id, "to the other")
    alice.send(alice.create_session("Alone").id, "to nobody")
    grant = granted(alice, bot, *cast.ALL_SCOPES)

    assert titles(read(bot, grant)) == ["n", "b"]
    assert [each["name"] for each in read(bot, grant, "contacts:read")] == ["Mei"]
    assert [each["phone"] for each in read(bot, grant, "profile:read.full")] == ["555"]
    assert read(bot, grant, "profile:read") == [
        {"id": alice.id, "username": "alice", "display_name": "Alice", "bio": ""}
    ]
    assert contents(read(bot, grant, "conversations:read")) == ["to the bot"]
    assert contents(read(bot, grant, "conversations:read.all")) == ["to the bot", "to the other", "to nobody"]
    ask(other_bot, alice)  # The request that she has answered no longer counts.
    [summary] = read(bot, grant, "notification:read")
    assert (summary["unread_count"], summary["recent"][0]["type"]) == (1, "system.grant_requested")


def test_no_grant_reaches_a_private_part(alice, bot):
    session = alice.create_session("PRIVATE title")
    alice.append_messages(
        session.id,
        [
            {"role": "SYSTEM", "content": "PRIVATE prompt"},
            {"role": "ASSISTANT", "content": "Said.", "thinkingContent": "PRIVATE"},
        ],
    )
    items = read(bot, granted(alice, bot, "conversations:read.all"), "conversations:read.all")
    assert contents(items) == ["Said."]
    assert "PRIVATE" not in str(items)


def test_the_look_back_leaves_older_messages_out(alice, bot):
    def days_ago(days):
        return {"role": "USER", "content": str(days), "createdAt": timezone.now() - timedelta(days=days)}

    alice.append_messages(bot.conversation_id, [days_ago(8), days_ago(6), days_ago(1)])
    week = granted(alice, bot, {"id": "conversations:read", "duration_days": 7})
    short = granted(alice, bot, {"id": "conversations:read", "duration_days": 7, "lookback_days": 2})
    assert contents(read(bot, week, "conversations:read")) == ["6", "1"]
    assert contents(read(bot, short, "conversations:read")) == ["1"]


def test_a_tag_filter_wants_all_its_tags_in_any_spelling(alice, bot):
    alice.add_notes([note("both", "Work", "Café"), note("one", "work"), note("none")])
    grant = granted(alice, bot, KNOWLEDGE)
    assert titles(read(bot, grant, filters={"tags": ["WORK"]})) == ["both", "one"]
    assert titles(read(bot, grant, filters={"tags": ["work", "cafe\u0301"]})) == ["both"]
    assert read(bot, grant, filters={"tags": ["unknown"]}) == []


def test_a_narrowed_scope_covers_any_of_its_tags_and_can_probe_no_other(alice, bot):
    first, *_ = alice.add_notes([note("a", "work", "secret"), note("b", "home"), note("c", "secret")])
    grant = granted(alice, bot, KNOWLEDGE, choices=[{"id": KNOWLEDGE, "tags": ["work", "home"]}])
    assert titles(read(bot, grant)) == ["a", "b"]
    assert titles(read(bot, grant, filters={"tags": ["home"]})) == ["b"]
    with refused("SCOPE_NOT_GRANTED"):
        read(bot, grant, filters={"tags": ["secret"]})

    alice.update_note(first, tags=["secret"])
    page = read(bot, grant)
    assert (titles(page), page.pending) == (["b"], 0)


def test_time_filters_are_inclusive_then_exclusive(alice, bot):
    alice.add_notes([note("old")])
    with later(hours=1):
        alice.add_notes([note("new")])
    grant = granted(alice, bot, KNOWLEDGE)
    edge = read(bot, grant)[1]["updated_at"]
    assert titles(read(bot, grant, filters={"since": edge})) == ["new"]
    assert titles(read(bot, grant, filters={"until": edge})) == ["old"]


def test_pages_cover_everything_once_and_each_is_logged_with_its_count(alice, bot):
    alice.add_notes(note(str(n)) for n in range(120))
    grant = granted(alice, bot, KNOWLEDGE)
    assert len(read(bot, grant)) == 50

    everything = bot.iter_user_data(user_id=alice.id, grant_id=grant.id, scope=KNOWLEDGE, limit=60)

    assert titles(everything) == [str(n) for n in range(120)]
    rows = alice.access_log(grant_id=grant.id)
    assert [(row.number, row.action, row.item_count) for row in rows] == [
        (1, "granted", None),
        (2, "read", 50),
        (3, "read", 60),
        (4, "read", 60),
    ]
    assert [row.number for row in alice.access_log(last=2)] == [3, 4]


def test_large_items_make_shorter_pages(alice, bot):
    alice.add_notes({"title": str(n), "body": "x" * (limits.BATCH_BYTES // 3)} for n in range(5))
    grant = granted(alice, bot, KNOWLEDGE)
    pages = bot.iter_user_data(user_id=alice.id, grant_id=grant.id, scope=KNOWLEDGE).pages()
    assert [titles(page) for page in pages] == [["0", "1"], ["2", "3"], ["4"]]


@pytest.mark.parametrize(
    "options",
    [
        {"limit": 0},
        {"limit": 1001},
        {"cursor": "x"},
        {"filters": {"tag": ["a"]}},
        {"filters": {"tags": "a"}},
        {"filters": {"since": "soon"}},
    ],
)
def test_a_bad_query_is_refused(alice, bot, options):
    with refused("INVALID_REQUEST"):
        read(bot, granted(alice, bot, KNOWLEDGE), **options)


def test_a_grant_follows_additions_edits_and_deletions(alice, bot):
    grant = granted(alice, bot, KNOWLEDGE)
    first, second = alice.add_notes([note("a"), note("b")])
    alice.update_note(first, title="A")
    alice.delete_notes([second])
    page = read(bot, grant)
    assert (titles(page), page.pending) == (["A"], 0)


def test_what_is_covered_but_not_wrapped_yet_is_counted_as_pending(alice, bot):
    grant = granted(alice, bot, "conversations:read")
    bot.send(bot.conversation_id, "Only the owner's client can wrap this.")
    page = read(bot, grant, "conversations:read")
    assert (page, page.pending) == ([], 1)

    alice.catch_up()
    page = read(bot, grant, "conversations:read")
    assert (len(page), page.pending) == (1, 0)


def test_an_ordinary_token_keeps_grants_up_to_date(alice, bot):
    grant = granted(alice, bot, KNOWLEDGE)
    cast.person(alice.user, full_access=False, vault_key=alice.vault_key).add_notes([note("a")])
    assert titles(read(bot, grant)) == ["a"]


def test_refusals_are_logged_for_ones_own_grant_only(alice, bob, bot, other_bot):
    grant = granted(alice, bot, KNOWLEDGE)
    with refused("GRANT_NOT_FOUND", 404):
        read(other_bot, grant)
    with refused("GRANT_NOT_FOUND"):
        bot.read_user_data(user_id=bob.id, grant_id=grant.id, scope=KNOWLEDGE)
    with refused("SCOPE_NOT_GRANTED"):
        read(bot, grant, "contacts:read", filters={"tags": ["family"]})
    denied = [(row.scope, row.metadata["code"]) for row in alice.access_log(action="denied")]
    assert denied == [(KNOWLEDGE, "GRANT_NOT_FOUND"), ("contacts:read", "SCOPE_NOT_GRANTED")]


def test_a_disabled_person_is_read_by_nobody_and_a_disabled_agent_reads_nothing(alice, bob):
    bot = cast.agent_of(bob)
    alice.connect(bot.made.connect_url)
    grant = granted(alice, bot, KNOWLEDGE)
    people.set_user_active(actor=SYSTEM, user_id=alice.user.id, active=False)
    with refused("FORBIDDEN"):
        read(bot, grant)
    people.set_user_active(actor=SYSTEM, user_id=alice.user.id, active=True)
    bob.disable_agent(bot.id)
    with refused("UNAUTHENTICATED"):
        read(bot, grant)
    bob.enable_agent(bot.id)
    read(bot, grant)
    assert actions(alice, grant) == ["granted", "denied", "read"]


def test_no_log_row_means_no_data(alice, bot):
    alice.add_notes([note("a")])
    grant = granted(alice, bot, {"id": KNOWLEDGE, "duration_days": 0})
    with mock.patch("grants.ledger.access_row", side_effect=OperationalError), refused("UNAVAILABLE", 503):
        read(bot, grant)
    assert titles(read(bot, grant)) == ["a"]
    assert [row.number for row in alice.access_log(grant_id=grant.id)] == [1, 2, 3]


def test_one_wrongly_sealed_reply_does_not_close_the_rest(alice, bot):
    bot.send(bot.conversation_id, "fine")
    bot._channels[bot.conversation_id].content_key = bytes(32)
    bot.send(bot.conversation_id, "sealed under the wrong key")
    grant = granted(alice, bot, "conversations:read")
    for items in (read(bot, grant, "conversations:read"), alice.messages(bot.conversation_id)):
        assert [(item["content"], item.get("unreadable")) for item in items] == [("fine", None), ("", True)]


@pytest.mark.parametrize("count", [1, 200])
def test_a_read_costs_the_same_few_statements(alice, bot, count, django_assert_num_queries):
    alice.add_notes(note(str(n)) for n in range(count))
    grant = granted(alice, bot, KNOWLEDGE)
    read(bot, grant)
    # The token; savepoint; lock; scope; page; log row; release. PostgreSQL's planner is steered for the page.
    with django_assert_num_queries(8 if connection.vendor == "postgresql" else 7):
        read(bot, grant, limit=200)
