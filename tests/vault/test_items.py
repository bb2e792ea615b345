from uuid import uuid4

import pytest

import hashee_sdk
from hashee_sdk import UserClient, limits, new_vault_key
from hashee_sdk.formats.primitives import b64
from tests import cast
from tests.cast import refused
from vault.models import Item, ItemTag

NOTE = {"kind": "note", "title": "Plan", "body": "Ship it.", "tags": ["work"]}


def post(person, *items, collection="knowledge"):
    return person.api.call("POST", f"/v1/items/{collection}", {"items": items})


def test_records_come_back_as_written_and_the_server_holds_none_of_their_words(alice):
    [note_id] = alice.add_notes([NOTE])
    alice.add_bookmarks([{"title": "Docs", "url": "https://example.org/"}])
    alice.update_note(note_id, body="Shipped.\x00 你好")

    [note] = alice.notes()
    assert note == NOTE | {"body": "Shipped.\x00 你好", "id": note_id, "updated_at": note["updated_at"]}
    assert [bookmark["title"] for bookmark in alice.bookmarks()] == ["Docs"]
    stored = repr([*Item.objects.values_list(), *ItemTag.objects.values_list("tag")])
    assert not any(word in stored for word in ("Plan", "Shipped", "work", "example.org"))

    alice.delete_notes([note_id])
    assert (alice.notes(), ItemTag.objects.count()) == ([], 0)


def test_many_records_cross_batches_and_pages(alice, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 2000)
    alice.add_contacts({"name": f"Person {n}"} for n in range(40))
    assert [contact["name"] for contact in alice.contacts()] == [f"Person {n}" for n in range(40)]


def test_one_bad_record_stores_none(alice):
    with refused("INVALID_REQUEST"):
        alice.add_notes([NOTE, {"titel": "Typo"}])
    assert alice.notes() == []


def test_the_later_of_two_edits_is_refused_rather_than_winning(alice):
    item_id = str(uuid4())
    [seen] = post(alice, alice.seal_record("knowledge", item_id, NOTE))["revisions"]
    post(alice, alice.seal_record("knowledge", item_id, NOTE | {"body": "First."}) | {"replaces": seen})
    with refused("CONFLICT", 409):
        post(alice, alice.seal_record("knowledge", item_id, NOTE | {"body": "Second."}) | {"replaces": seen})
    assert alice.notes()[0]["body"] == "First."


def test_an_item_cannot_replace_one_in_another_collection(alice):
    session = alice.create_session("Title")
    with refused("CONFLICT"):
        post(alice, alice.seal_record("knowledge", session.id, NOTE))
    assert alice.session(session.id).title == "Title"


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda item: item | {"signature": b64(bytes(64))}, "VERIFICATION_FAILED"),
        (lambda item: item | {"body": b64(b"other")}, "VERIFICATION_FAILED"),
        (lambda item: item | {"private": b64(b"unsigned")}, "INVALID_REQUEST"),
        (lambda item: item | {"header": "!"}, "INVALID_REQUEST"),
        (lambda item: item | {"body": b64(bytes(limits.ITEM_BYTES + 1))}, "PAYLOAD_TOO_LARGE"),
        (lambda item: [item], "INVALID_REQUEST"),
    ],
)
def test_the_server_stores_nothing_that_readers_would_refuse(alice, spoil, code):
    with refused(code):
        post(alice, spoil(alice.seal_record("knowledge", str(uuid4()), NOTE)))


def test_an_item_goes_only_where_its_header_says(alice, bob):
    item = alice.seal_record("knowledge", str(uuid4()), NOTE)
    bob.catch_up()
    with refused("INVALID_REQUEST", match="collection"):
        post(alice, item, collection="contacts")
    with refused("INVALID_REQUEST", match="owner_id"):
        post(bob, item)
    with refused("INVALID_REQUEST", match=f"{limits.BATCH_ITEMS} at most"):
        post(alice, *[item] * (limits.BATCH_ITEMS + 1))


def test_a_wrong_vault_key_is_refused_before_it_writes(alice):
    alice.add_notes([NOTE])
    with refused("KEY_INVALID", match="not this account's"):
        UserClient(
            cast.URL, token=alice.token, vault_key=new_vault_key(), transport=cast.InProcess()
        ).add_notes([NOTE])
    assert len(alice.notes()) == 1


def test_an_ordinary_token_writes_but_cannot_read(alice):
    program = cast.person(alice.user, full_access=False, vault_key=alice.vault_key)
    program.add_notes([NOTE])
    with refused("FORBIDDEN", 403):
        program.notes()


def test_the_sdk_exports_what_it_lists():
    names = [
        "AgentClient",
        "AsyncAgentClient",
        "Event",
        "HasheeError",
        "UserClient",
        "__version__",
        "new_vault_key",
    ]
    assert [name for name in hashee_sdk.__all__ if getattr(hashee_sdk, name)] == names


def test_an_ordinary_token_erases_nothing_that_it_did_not_import(alice):
    ids = alice.add_notes([NOTE])
    with refused("FORBIDDEN"):
        cast.person(alice.user, full_access=False).delete_notes(ids)
    assert len(alice.notes()) == 1


def test_whatever_a_listing_gives_back_has_a_good_signature(alice):
    [note_id] = alice.add_notes([NOTE])
    alice.add_bookmarks([{"title": "Site", "url": "https://example.org/"}])
    Item.objects.filter(uid=note_id).update(signature=bytes(64))
    assert [bookmark["title"] for bookmark in alice.bookmarks()] == ["Site"]
    with refused("VERIFICATION_FAILED"):
        alice.notes()
