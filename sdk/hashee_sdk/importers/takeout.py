"""Hashee's own takeout.

Its JSON Lines files hold everything exactly. The Markdown, vCard and HTML beside them are copies for other
programs, and are passed over here.
"""

import os
from collections.abc import Iterator, Sequence
from typing import TypeVar

from hashee_sdk.formats.items import Json
from hashee_sdk.importers.files import File
from hashee_sdk.importers.loose import milliseconds, name, string
from hashee_sdk.importers.model import Found, Skip, UnreadableError

FORMAT = "hashee-takeout/1"
MANIFEST = "hashee-takeout.json"
RECORDS = "records.jsonl"
SESSIONS = "conversations"

Entry = TypeVar("Entry", bound=File | Skip)


def recognises(record: Json) -> bool:
    return string(record.get("format")).startswith("hashee-takeout/")


def without_copies(entries: Sequence[Entry]) -> Sequence[Entry]:
    roots = tuple(
        entry.path.removesuffix(MANIFEST)
        for entry in entries
        if entry.path.endswith(("/" + MANIFEST, os.sep + MANIFEST))
    )
    exact = tuple(root + part for root in roots for part in (RECORDS, SESSIONS))
    return (
        [e for e in entries if not e.path.startswith(roots) or e.path.startswith(exact)] if roots else entries
    )


def read(file: File, records: list[Json], source: bytes) -> Iterator[Found | Skip]:
    head, *rest = records
    if head.get("format") != FORMAT:
        raise UnreadableError("a takeout from a newer version of Hashee")
    if head.get("kind") == "session":
        session = {
            "title": string(head.get("title")),
            "agentName": string(head.get("agent_name")),
            "began_ms": milliseconds(head.get("created_at")),
            "archived": head.get("archived") is True,
        }
        parent = name(head.get("parent_id"))
        yield Found(
            "session",
            file.path,
            "",
            ("takeout", name(head.get("id"))),
            source,
            lambda: session | {"messages": rest},
            parent=("takeout", parent) if parent else (),
            original_id=name(head.get("id")),
        )
        return
    for number, record in enumerate(rest, 2):
        kind, original = string(record.get("kind")), name(record.get("id"))
        if kind in ("note", "bookmark", "contact", "profile") and original:
            place, key = f"record {number}", ("takeout", original)
            yield Found(
                kind, file.path, place, key, ascii(record).encode(), record.copy, original_id=original
            )
        else:
            yield file.skip("not a note, bookmark, contact or profile", f"record {number}")
