import pytest

from hashee_sdk import limits
from hashee_sdk.records import clean_bookmark, clean_contact, clean_note, clean_profile
from tests.cast import refused


def test_what_a_read_returns_can_be_written_back():
    read = {
        "id": "x",
        "kind": "note",
        "updated_at": "y",
        "title": "\ud800",
        "tags": ["Straße", "STRASSE", " "],
    }
    assert clean_note(read) == {"kind": "note", "title": "\ufffd", "body": "", "tags": ["Straße"]}


def test_a_contact_takes_plain_strings_and_shorthands():
    contact = clean_contact(
        {"email": "a@x.test", "emails": [{"label": "work", "value": "b@x.test"}], "urls": ["u"]}
    )
    assert contact["emails"] == [{"label": "", "value": "a@x.test"}, {"label": "work", "value": "b@x.test"}]
    assert contact["urls"] == [{"label": "", "value": "u"}]
    assert clean_contact(contact) == contact


@pytest.mark.parametrize(
    ("clean", "record", "named"),
    [
        (clean_note, {"text": "x"}, "note.text"),
        (clean_note, {"tags": "work"}, "note.tags"),
        (clean_note, {"tags": [str(n) for n in range(limits.TAGS + 1)]}, "at most"),
        (clean_note, "x", "expected an object"),
        (clean_bookmark, {"title": "x"}, "bookmark.url"),
        (clean_contact, {"phones": [7]}, "contact.phones"),
        (clean_profile, {"phone": 7}, "profile.phone"),
    ],
)
def test_a_refusal_names_the_field(clean, record, named):
    with refused("INVALID_REQUEST", match=named):
        clean(record)
