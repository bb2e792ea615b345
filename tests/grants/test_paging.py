"""Kept pages and the short cuts for filters change nothing but the speed."""

import itertools
import time
from datetime import timedelta

import pytest
from cachetools import Cache, TTLCache
from django.utils import timezone

from grants import paging
from tests.cast import refused
from tests.grants.helpers import KNOWLEDGE, actions, later, note, read, titles
from tests.servers import granted


@pytest.fixture
def ids(alice):
    return alice.add_notes([note("a"), note("b"), note("c")])


@pytest.fixture
def grant(alice, bot, ids):
    """Its first page is kept."""
    grant = granted(alice, bot, KNOWLEDGE)
    read(bot, grant)
    return grant


def test_a_kept_page_is_not_fetched_and_is_logged_like_any_other(
    alice, bot, grant, django_assert_num_queries
):
    with django_assert_num_queries(6):
        assert titles(read(bot, grant)) == ["a", "b", "c"]
    assert [row.item_count for row in alice.access_log(grant_id=grant.id)] == [None, 3, 3]


def test_a_kept_page_is_refused_after_a_revoke_and_after_expiry(alice, bot, grant):
    with later(days=31), refused("GRANT_EXPIRED"):
        read(bot, grant)
    again = granted(alice, bot, KNOWLEDGE)
    read(bot, again)
    alice.revoke(again.id)
    with refused("GRANT_REVOKED"):
        read(bot, again)
    assert actions(alice, again) == ["granted", "read", "revoked", "denied"]


def test_every_change_shows_in_the_next_read(alice, bot, grant, ids):
    alice.delete_notes(ids[:1])
    assert titles(read(bot, grant)) == ["b", "c"]
    alice.update_note(ids[1], title="B")
    assert titles(read(bot, grant)) == ["B", "c"]
    alice.add_notes([note("d")])
    assert titles(read(bot, grant)) == ["B", "c", "d"]


def test_an_edit_is_pending_until_it_is_wrapped(alice, bot, grant, ids, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(alice, "catch_up", lambda: None)
        alice.update_note(ids[0], title="A")
    for _ in range(2):
        page = read(bot, grant)
        assert (titles(page), page.pending) == (["b", "c"], 1)
    alice.catch_up()
    page = read(bot, grant)
    assert (titles(page), page.pending) == (["A", "b", "c"], 0)


@pytest.mark.parametrize("whole_session", [False, True])
def test_a_deleted_message_is_gone_from_the_next_read(alice, bot, whole_session):
    sent = alice.send(bot.conversation_id, "Oops.")
    grant = granted(alice, bot, "conversations:read")
    assert len(read(bot, grant, "conversations:read")) == 1
    if whole_session:
        alice.delete_session(bot.conversation_id)
    else:
        alice.delete_message(bot.conversation_id, sent)
    assert read(bot, grant, "conversations:read") == []


def test_pages_leave_memory_without_another_read(grant, monkeypatch):
    clock = [time.monotonic()]
    kept = TTLCache(paging.KEPT_BYTES, paging.KEPT_S, timer=lambda: clock[0])
    kept.update(paging._kept)
    monkeypatch.setattr(paging, "_kept", kept)
    clock[0] += paging.KEPT_S
    assert Cache.__len__(kept)  # `len` would itself drop the old ones.
    paging.forget_old_pages()
    assert not Cache.__len__(kept)


@pytest.mark.parametrize("few", [1, 4, 500])
def test_filters_give_the_same_items_however_many_match(alice, bot, monkeypatch, few):
    monkeypatch.setattr(paging, "_FEW", few)
    start, tags_of = timezone.now(), {}
    for day in range(12):
        tags_of[day] = {tag for tag, every in (("half", 2), ("third", 3), ("rare", 11)) if day % every == 0}
        with later(days=day - 20, hours=1):
            alice.add_notes([note(str(day), *tags_of[day])])
    grant = granted(alice, bot, KNOWLEDGE)
    choices = ([], ["half"], ["rare"], ["half", "third"], ["half", "absent"])
    for tags, (first, end) in itertools.product(choices, [(0, 12), (9, 12), (2, 8), (5, 5)]):
        since, until = (start + timedelta(days=day - 20) for day in (first, end))
        filters = {"tags": tags, "since": since, "until": until}
        items = bot.iter_user_data(
            user_id=alice.id, grant_id=grant.id, scope=KNOWLEDGE, filters=filters, limit=2
        )
        assert titles(items) == [str(day) for day in range(first, end) if tags_of[day] >= set(tags)]
