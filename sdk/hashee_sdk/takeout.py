"""Write everything that a person has, decrypted, in open formats."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Json
from hashee_sdk.importers import vcard
from hashee_sdk.importers.takeout import FORMAT, MANIFEST, RECORDS, SESSIONS
from hashee_sdk.results import Session
from hashee_sdk.scopes import COLLECTIONS

if TYPE_CHECKING:
    from hashee_sdk.user.client import UserClient

Progress = Callable[[int, int], None]

_NAME_BYTES = 120
_RESERVED_NAMES = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?")


def take_out(
    client: "UserClient",
    folder: str | os.PathLike[str],
    progress: Progress | None = None,
    *,
    threads: int = 1,
) -> Counter[str]:
    """Fill a new or empty folder, which only its owner can read. Gives back the number of each kind."""
    root = Path(folder)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise HasheeError("INVALID_REQUEST", f"{root} is not empty. Name a new folder.")
    manifest = {"format": FORMAT, "username": client.account["username"], "made_at": datetime.now(UTC)}
    waited, client.api.waits_out_limits = client.api.waits_out_limits, True
    try:
        client.api.call("POST", "/v1/takeout")  # The log row comes before any data.
        root.mkdir(parents=True, exist_ok=True)
        root.chmod(0o700)
        _write(root / MANIFEST, [_json(manifest | {"complete": False})])
        counts = _write_records(client, root) + _write_sessions(client, root, progress, threads)
        _write(root / "logs" / "access.jsonl", _json_lines(_log(client, "/v1/log")))
        _write(root / "logs" / "audit.jsonl", _json_lines(_log(client, "/v1/audit-log")))
        account = {"account": client.account, "agents": client.agents(), "grants": client.grants()}
    finally:
        client.api.waits_out_limits = waited
    _write(root / "account.json", [_json(account)])
    (root / MANIFEST).write_bytes(_json(manifest | {"complete": True, "counts": dict(counts)}))
    return counts


def _write_records(client: "UserClient", root: Path) -> Counter[str]:
    records = [record for collection in COLLECTIONS for record in client.records(collection)]
    if records:
        _write(root / RECORDS, _json_lines([{"format": FORMAT, "kind": "records"}, *records]))
    notes, bookmarks, contacts = (
        [record for record in records if record["kind"] == kind] for kind in ("note", "bookmark", "contact")
    )
    names: set[str] = set()
    for note in notes:
        _write(root / "notes" / _file_name(note["title"], ".md", names), [_markdown(note).encode()])
    if bookmarks:
        _write(root / "bookmarks.html", map(str.encode, _bookmark_file(bookmarks)))
    if contacts:
        _write(root / "contacts.vcf", (_vcard(contact).encode() for contact in contacts))
    return Counter(record["kind"] for record in records)


def _write_sessions(
    client: "UserClient", root: Path, progress: Progress | None, threads: int
) -> Counter[str]:
    def write(session: Session, name: str) -> None:
        head = {
            "format": FORMAT,
            "kind": "session",
            "id": session.id,
            "title": session.title,
            "agent_name": session.agent_name,
            "parent_id": session.parent_id,
            "created_at": session.created_at,
            "archived": bool(session.archived_at),
        }
        _write(root / SESSIONS / name, _json_lines([head, *client.messages(session)]))

    sessions = client.sessions()
    taken: set[str] = set()
    names = [_file_name(f"{each.created_at:%Y-%m-%d} {each.title}", ".jsonl", taken) for each in sessions]
    pool = ThreadPoolExecutor(threads)
    try:
        written = pool.map(write, sessions, names) if threads > 1 else map(write, sessions, names)
        for done, _ in enumerate(written, 1):
            if progress:
                progress(done, len(sessions))
    finally:
        pool.shutdown(cancel_futures=True)
    return Counter(session=len(sessions))


def _log(client: "UserClient", path: str) -> Iterator[Json]:
    query = {"limit": limits.PAGE_ITEMS}
    while True:
        page = client.api.call("GET", path, query=query)
        yield from page["rows"]
        if not page["next_cursor"]:
            return
        query["cursor"] = page["next_cursor"]


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(pieces)


def _json(value: Json) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _json_lines(values: Iterable[Any]) -> Iterator[bytes]:
    return (orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE) for value in values)


def _file_name(title: str, suffix: str, taken: set[str]) -> str:
    """Safe on every file system, and unlike any in `taken` even on one that ignores case."""
    words = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', " ", unicodedata.normalize("NFC", title)).split()
    stem = " ".join(words).encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    if _RESERVED_NAMES.fullmatch(stem):
        stem = f"_{stem}"
    name = stem
    while name.casefold() in taken:
        name = f"{name} ({len(taken) + 1})"
    taken.add(name.casefold())
    return name + suffix


def _markdown(note: Json) -> str:
    import yaml

    front = note.get("properties", {}) | {"title": note["title"], "tags": note["tags"]}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return f"---\n{yaml.dump(front, Dumper=dumper, allow_unicode=True, sort_keys=False)}---\n{note['body']}"


def _bookmark_file(bookmarks: list[Json]) -> Iterator[str]:
    yield "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n"
    yield '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">\n'
    yield "<TITLE>Bookmarks</TITLE>\n<H1>Bookmarks</H1>\n<DL><p>\n"
    for bookmark in bookmarks:
        url, title, tags = (
            escape(bookmark["url"]),
            escape(bookmark["title"]),
            escape(",".join(bookmark["tags"])),
        )
        if re.match(r"(?i)(?:https?|ftp|file|mailto):", url):
            yield f'<DT><A HREF="{url}" TAGS="{tags}">{title}</A>\n'
        else:
            yield f"<DT>{title} {url}\n"  # Opening this file must not run anything.
        if bookmark["body"]:
            yield f"<DD>{escape(bookmark['body'])}\n"
    yield "</DL><p>\n"


def _vcard(contact: Json) -> str:
    def text(value: str) -> str:
        return re.sub(r"\r\n?|\n", r"\\n", re.sub(r"[\\,;]", r"\\\g<0>", value))

    others = [(entry["label"], entry["value"]) for entry in contact.get("other", ())]
    parts = [dict(others).get(part, "") for part in vcard.N_PARTS]
    lines = ["BEGIN:VCARD", "VERSION:3.0", f"UID:{contact['id']}", f"FN:{text(contact['name'])}"]
    lines.append("N:" + ";".join(map(text, parts)))
    for name, field in (vcard.TEXTS | {"NOTE": "note"}).items():
        if name != "FN" and contact[field]:
            lines.append(f"{name}:{text(contact[field])}")
    if contact["tags"]:
        lines.append("CATEGORIES:" + ",".join(map(text, contact["tags"])))
    labelled = [(name, e["label"], e["value"]) for name, field in vcard.LISTS.items() for e in contact[field]]
    labelled += [("X-HASHEE-OTHER", label, value) for label, value in others if label not in vcard.N_PARTS]
    for number, (name, label, value) in enumerate(labelled, 1):
        lines.append(f"item{number}.{name}:" + (f";;{text(value)};;;;" if name == "ADR" else text(value)))
        if label:
            lines.append(f"item{number}.X-ABLabel:{text(label)}")
    return "".join(map(_folded, [*lines, "END:VCARD"]))


def _folded(line: str) -> str:
    """Lines hold 75 bytes at most, and a character may take four."""
    width = 74 if line.isascii() else 18
    pieces = (
        [line] if len(line.encode()) <= 75 else [line[at : at + width] for at in range(0, len(line), width)]
    )
    return "\r\n ".join(pieces) + "\r\n"
