"""Find out what a path holds, by looking inside each file."""

import hashlib
import os
import stat
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from hashee_sdk import limits
from hashee_sdk.formats.items import Json
from hashee_sdk.importers import (
    bookmarks,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    contacts_csv,
    notes,
    open_webui,
    openai_messages,
    takeout,
    vcard,
)
from hashee_sdk.importers.files import NOT_FOLLOWED, READ_ERRORS, File, explain, members, on_disk, walk
from hashee_sdk.importers.json_records import Record, read_records
from hashee_sdk.importers.loose import obj, objects
from hashee_sdk.importers.model import Found, Skip, UnreadableError

NOTHING_IN_IT = "there is nothing in it to import"
UNKNOWN_FORMAT = "not a format that Hashee imports"

_CHATS = (chatgpt, claude_ai, open_webui)
"""One record is one conversation."""
_LOGS = (takeout, claude_code, codex, openai_messages)
"""The whole file is one."""
_TABLES = (".csv", ".tsv")
_SUFFIXES = (
    *notes.SUFFIXES,
    *_TABLES,
    ".json",
    ".jsonl",
    ".ndjson",
    ".vcf",
    ".vcard",
    ".html",
    ".htm",
    ".zip",
)
_HEAD_CHARS = 8 * limits.KIB
_RECORDS_TO_RECOGNISE = 1_000


class Discovery:
    """The contents of one path that a person named. Files are read only as it is iterated."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self._encoding = encoding or "utf-8-sig"
        self._room = limits.ARCHIVE_BYTES
        self._entries: list[File | Skip]
        self._read_bytes = 0
        self._stream: IO[bytes] | None = None
        self.is_folder = path.is_dir()
        try:
            if self.is_folder:
                self._entries = list(walk(path, self._encoding))
            elif stat.S_ISREG(path.stat().st_mode):
                location = str(path.resolve())
                self._entries = [on_disk(str(path), location, path.stat().st_size, self._encoding)]
            else:
                self._entries = [Skip(str(path), "", "not a regular file")]
        except OSError as error:
            self._entries = [Skip(str(path), "", explain(error))]
        self.total_bytes = sum(entry.size for entry in self._entries if isinstance(entry, File))

    @property
    def folder(self) -> str:
        """The folder to which its notes belong."""
        return str(self.path.resolve() if self.is_folder else self.path.resolve().parent)

    @property
    def is_complete(self) -> bool:
        return all(entry.reason == NOT_FOLLOWED for entry in self._entries if isinstance(entry, Skip))

    def locations(self) -> list[str]:
        return [entry.location for entry in self._entries if isinstance(entry, File)]

    def folders(self) -> set[str]:
        """Its folder, and each below that has files in it."""
        root = Path(self.folder)
        parents = {Path(parent) for parent in set(map(os.path.dirname, self.locations()))}
        below = {above for parent in parents for above in (parent, *parent.parents) if root in above.parents}
        return set(map(str, {root, *below}))

    @property
    def done_bytes(self) -> int:
        streaming = self._stream is not None and not self._stream.closed
        return self._read_bytes + (self._stream.tell() if streaming and self._stream else 0)

    def __iter__(self) -> Iterator[Found | Skip]:
        for entry in takeout.without_copies(self._entries):
            if isinstance(entry, Skip):
                yield entry
                continue
            if entry.size > limits.MIB:
                entry = replace(entry, open=self._watched(entry.open))
            yield from self._read(entry, named=not self.is_folder)
            self._read_bytes += entry.size

    def _watched(self, open_file: Callable[[], IO[bytes]]) -> Callable[[], IO[bytes]]:
        def watched() -> IO[bytes]:
            self._stream = open_file()
            return self._stream

        return watched

    def _read(self, file: File, *, named: bool = False) -> Iterator[Found | Skip]:
        suffix, empty = file.suffix, True
        try:
            if suffix in notes.SUFFIXES:
                if named and not file.size:
                    raise UnreadableError(NOTHING_IN_IT)
                yield notes.read(file)
                return
            if not named and suffix not in _SUFFIXES:
                raise UnreadableError(UNKNOWN_FORMAT)
            for entry in self._archive(file) if suffix == ".zip" else _document(file):
                empty = False
                yield entry
            if empty:
                raise UnreadableError(NOTHING_IN_IT)
        except READ_ERRORS as error:
            yield file.skip(error)

    def _archive(self, file: File) -> Iterator[Found | Skip]:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            files = members(archive, file, self._room)
            self._room -= sum(member.size for member in files)
            for member in takeout.without_copies(files):
                yield from self._read(member)


def _document(file: File) -> Iterable[Found | Skip]:
    with file.stream() as stream:
        head = stream.read(_HEAD_CHARS).lstrip("\ufeff \t\n")
    if not head:
        return ()
    if "\0" in head[:8] and file.suffix in (*_SUFFIXES, ".txt"):
        raise UnicodeError
    if head[0] in "[{" or file.suffix in (".jsonl", ".ndjson"):
        return _json(file, read_records(file, head))
    if vcard.recognises(head):
        return vcard.read(file)
    if bookmarks.recognises(head):
        return bookmarks.read(file)
    if file.suffix in (*_TABLES, ".txt"):
        return contacts_csv.read(file)
    raise UnreadableError(UNKNOWN_FORMAT)


def _json(file: File, records: Iterator[Record | Skip]) -> Iterator[Found | Skip]:
    log: Any = None
    lines: list[Json] = []
    strays: list[str] = []
    source = hashlib.blake2b()
    openings: Counter[str] = Counter()
    chats = 0
    for record in _unwrapped(records):
        if isinstance(record, Skip):
            yield record
            continue
        value = obj(record.value)
        if not log and (chat := next((chat for chat in _CHATS if chat.recognises(value)), None)):
            chats += 1
            yield chat.read(file, record)
        elif not log and openai_messages.holds_messages(value):
            chats += 1
            yield openai_messages.read_list(file, record, openings)
        else:
            if not log and not chats:
                log = next((log for log in _LOGS if log.recognises(value)), None)
                if len(lines) > _RECORDS_TO_RECOGNISE:
                    raise UnreadableError(UNKNOWN_FORMAT)
            lines.append(value)
            strays.append(record.place)
            source.update(record.source)
    if log:
        for entry in log.read(file, lines, source.digest()):
            yield (
                replace(entry, size=file.size)
                if isinstance(entry, Found) and entry.kind == "session"
                else entry
            )
    elif chats:
        yield from (file.skip("not a conversation", place) for place in strays)
    elif lines:
        raise UnreadableError(UNKNOWN_FORMAT)


def _unwrapped(records: Iterator[Record | Skip]) -> Iterator[Record | Skip]:
    """Name a bare list of messages, and open an object that only wraps a list of conversations."""
    for record in records:
        if isinstance(record, Record) and isinstance(record.value, list):
            yield record._replace(value={"messages": record.value})
        elif isinstance(record, Record) and (inner := objects(obj(record.value).get("conversations"))):
            for number, chat in enumerate(inner, 1):
                yield Record(f"{record.place}, conversation {number}", chat, ascii(chat).encode())
        else:
            yield record
