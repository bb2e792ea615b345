"""Notes, bookmarks, contacts and the profile: check what a caller gives, and return the body to seal."""

from collections.abc import Mapping
from typing import Any

from hashee_sdk import checks, limits
from hashee_sdk.checks import invalid
from hashee_sdk.formats.items import Json
from hashee_sdk.formats.keys import fold_tag

CONTACT_TEXTS = ("name", "organization", "job_title", "birthday", "note")
CONTACT_LISTS = ("emails", "phones", "addresses", "urls")
PROFILE_TEXTS = ("full_name", "email", "phone", "address", "birthday", "about")

_ADDED_BY_READS = ("id", "kind", "updated_at")
_SHORTHANDS = {"emails": "email", "phones": "phone"}


def clean_note(note: Mapping[str, Any]) -> Json:
    """`properties` holds the rest of an imported note's front matter, and is absent if there is none."""
    given, body = _start(note, "note", ("title", "body"), ("tags", "properties"))
    body["tags"] = clean_tags(given.get("tags", ()), "note.tags")
    if given.get("properties"):
        if not isinstance(given["properties"], Mapping):
            raise invalid("note.properties", "expected an object")
        body["properties"] = checks.json_value(given["properties"], "note.properties")
    return body


def clean_bookmark(bookmark: Mapping[str, Any]) -> Json:
    given, body = _start(bookmark, "bookmark", ("title", "url", "body"), ("tags",))
    if not body["url"].strip():
        raise invalid("bookmark.url", "a bookmark needs an address")
    return body | {"tags": clean_tags(given.get("tags", ()), "bookmark.tags")}


def clean_contact(contact: Mapping[str, Any]) -> Json:
    """`other` holds, as labelled values, whatever an imported card has no field for; absent if nothing."""
    given, body = _start(
        contact, "contact", CONTACT_TEXTS, (*CONTACT_LISTS, "email", "phone", "other", "tags")
    )
    for name in CONTACT_LISTS:
        body[name] = _labelled(given.get(name, ()), f"contact.{name}")
        if (short := _SHORTHANDS.get(name)) in given:
            body[name][:0] = _labelled([checks.text(given[short], f"contact.{short}")], f"contact.{short}")
    if other := _labelled(given.get("other", ()), "contact.other"):
        body["other"] = other
    return body | {"tags": clean_tags(given.get("tags", ()), "contact.tags")}


def clean_profile(profile: Mapping[str, Any]) -> Json:
    return _start(profile, "profile", PROFILE_TEXTS, ())[1]


def clean_tags(tags: Any, field: str = "tags") -> list[str]:
    """Each tag once, as it was first spelt."""
    spellings: dict[str, str] = {}
    for index, tag in enumerate(checks.sequence(tags, field)):
        spelling = checks.text(tag, f"{field}[{index}]").strip()
        if folded := fold_tag(spelling):
            spellings.setdefault(folded, spelling)
    if len(spellings) > limits.TAGS:
        raise invalid(field, f"at most {limits.TAGS} tags, not {len(spellings)}")
    return list(spellings.values())


def _start(record: Any, kind: str, texts: tuple[str, ...], others: tuple[str, ...]) -> tuple[Json, Json]:
    given = checks.fields(record, kind, (*texts, *others, *_ADDED_BY_READS))
    return given, {"kind": kind} | {
        name: checks.text(given.get(name, ""), f"{kind}.{name}") for name in texts
    }


def _labelled(values: Any, field: str) -> list[Json]:
    entries = []
    for index, value in enumerate(checks.sequence(values, field)):
        where = f"{field}[{index}]"
        given = (
            {"value": value} if isinstance(value, str) else checks.fields(value, where, ("label", "value"))
        )
        entry = {name: checks.text(given.get(name, ""), f"{where}.{name}") for name in ("label", "value")}
        if entry["value"]:
            entries.append(entry)
    return entries
