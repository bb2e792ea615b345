import pytest

from conversations.changes import FileChanges
from tests.cast import refused
from tests.shares.helpers import assistant, change, chat, session_with, signed_in, user
from vault.models import Item


def said(owner, session):
    return [message["content"] for message in owner.messages(session)]


def test_a_retried_append_makes_no_duplicate_even_after_a_retraction(alice):
    session, messages = session_with(alice, []), [user("a", id="1"), assistant("b", id="2")]

    assert alice.append_messages(session, messages) == alice.append_messages(session, messages) == [1, 2]
    alice.delete_message(session, 2)

    assert alice.append_messages(session, messages) == [1, 2]
    assert said(alice, session) == ["a"]


def test_only_the_last_user_message_can_be_edited(alice):
    session = session_with(alice, chat(2))

    for message_id in (1, 4):
        with refused("INVALID_REQUEST"):
            alice.edit_message(session, message_id, "no")
    alice.edit_message(session, 3, "again")

    assert said(alice, session) == ["question 1", "answer 1", "again"]
    assert alice.send(session, "next") == 5


def test_deleting_erases_the_ciphertext_of_side_tasks_too(alice):
    parent, other = session_with(alice, chat(2)), session_with(alice, chat(1))
    session_with(alice, chat(1), parent_id=session_with(alice, chat(1), parent_id=parent))

    alice.delete_session(parent)

    assert {str(each) for each in Item.objects.values_list("session_id", flat=True)} == {other}
    assert [session.id for session in alice.sessions()] == [other]


def test_the_owner_opens_the_private_parts(alice):
    session = session_with(
        alice, [{"role": "SYSTEM", "content": "rules"}, assistant("a", thinkingContent="b")]
    )

    system, answer = alice.messages(session)

    assert (system["content"], answer["thinkingContent"]) == ("rules", "b")


def test_the_page_of_anothers_session_is_refused(alice, bob):
    path = f"/sessions/{session_with(alice, [])}/"

    assert [signed_in(person).get(path).status_code for person in (alice, bob)] == [200, 403]


@pytest.mark.parametrize(
    ("kinds", "merged"),
    [
        ("CREATED MODIFIED", "CREATED"),
        ("MODIFIED MODIFIED", "MODIFIED"),
        ("MODIFIED DELETED", "DELETED"),
        ("CREATED DELETED", "DELETED"),
        ("DELETED CREATED", "MODIFIED"),
        ("CREATED DELETED CREATED", "CREATED"),
    ],
)
def test_changes_to_one_file_merge(kinds, merged):
    changes, count = FileChanges(), len(kinds.split())

    changes.add(change("a.py", kind, 2, 1) for kind in kinds.split())

    assert changes.by_path == {"a.py": change("a.py", merged, 2 * count, count)}


@pytest.mark.parametrize("last", [0, -1, "3"])
def test_a_listing_refuses_a_senseless_length(alice, last):
    with refused("INVALID_REQUEST", match="last"):
        alice.sessions(last=last)
