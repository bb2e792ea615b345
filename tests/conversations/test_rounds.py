from uuid import UUID

import pytest

from conversations import rounds
from hashee_sdk import limits
from tests.shares.helpers import assistant, call, chat, session_with, tool, user

SYSTEM = {"role": "SYSTEM", "content": "rules"}


def page(owner, session, **query):
    return owner.api.call("GET", f"/v1/sessions/{session}/messages", query=query)


def backward(owner, session, size):
    pages, cursor = [], None
    while not pages or cursor:
        answer = page(owner, session, roundLimit=size, beforeMessageId=cursor)
        cursor = answer["nextBeforeMessageId"]
        assert answer["hasMore"] == bool(cursor)
        pages.insert(0, [message["id"] for message in answer["messages"]])
    return pages


def forward(session, size, watermark):
    pages, after = [], 0
    while after < watermark:
        found = rounds.page_after(UUID(session), rounds=size, after_id=after, watermark=watermark)
        pages.append([message.id for message in found.messages()])
        after = found.last
    return pages


@pytest.mark.parametrize(("asked", "given"), [(None, 5), (2, 2), (0, 1), (-3, 1), (51, 50), (10**12, 50)])
def test_the_round_limit_defaults_to_5_and_is_clamped(alice, asked, given):
    answer = page(alice, session_with(alice, chat(52)), roundLimit=asked)

    assert (len(answer["messages"]), answer["messages"][-1]["id"]) == (2 * given, 104)


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([assistant("hello"), assistant("there"), *chat(2)], [[1, 2, 3, 4], [5, 6]]),
        ([assistant("alone")], [[1]]),
        ([user("a"), user("b"), user("c")], [[1], [2], [3]]),
        (
            [user("a"), assistant(toolCalls=[call("c")]), user("hurry"), tool("c", "done"), *chat(1)],
            [[1, 2, 3, 4], [5, 6]],
        ),
        (
            [*chat(1), user("a"), assistant(toolCalls=[call("c")]), *[user("!")] * 5, tool("c", "done")],
            [[1, 2], [3, 4, 5, 6, 7, 8, 9, 10]],
        ),
    ],
    ids=["before the first USER", "no USER", "no answers", "a result stays with its call", "however late"],
)
def test_rounds_in_both_directions(alice, messages, expected):
    session = session_with(alice, messages)

    assert backward(alice, session, 1) == expected
    assert forward(session, 1, len(messages)) == expected


def test_a_page_holds_fewer_rounds_to_stay_small_but_at_least_one(alice, monkeypatch):
    sizes = [10, 10, 30_000, 4_000, 4_000, 4_000]
    session = session_with(alice, [user("x" * size) for size in sizes])
    monkeypatch.setattr(limits, "BATCH_BYTES", 10_000)

    assert backward(alice, session, 5) == [[1, 2], [3], [4], [5, 6]]
    assert forward(session, 5, 6) == [[1, 2], [3], [4, 5], [6]]
    assert [len(batch) for batch in rounds.batches(UUID(session))] == [2, 1, 2, 1]


def test_a_cursor_whose_message_was_deleted_still_works(alice):
    session = session_with(alice, chat(3))
    cursor = page(alice, session, roundLimit=1)["nextBeforeMessageId"]

    alice.delete_message(session, cursor)

    assert [each["id"] for each in page(alice, session, beforeMessageId=cursor)["messages"]] == [1, 2, 3, 4]


def test_others_get_neither_system_messages_nor_private_parts(alice):
    session = UUID(session_with(alice, [SYSTEM, user("a"), assistant("b", thinkingContent="c")]))

    theirs = rounds.page(session, rounds=5, before_id=None).messages()
    own = rounds.page(session, rounds=5, before_id=None).messages(for_owner=True)

    assert [(each.id, bool(each.private)) for each in theirs] == [(2, False), (3, False)]
    assert [(each.id, bool(each.private)) for each in own] == [(1, True), (2, False), (3, True)]


def test_reading_forward_stops_at_the_watermark(alice):
    session = session_with(alice, chat(5))

    assert forward(session, 2, 5) == [[1, 2, 3, 4], [5]]
    assert rounds.page_after(UUID(session), rounds=5, after_id=2**53, watermark=5).messages() == []
