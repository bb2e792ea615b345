"""Bring what `discover` finds into a vault, as often as you like.

Ids and digests are keyed hashes, so the server can say what it has without learning what that is, and
nothing need be remembered on this machine.
"""

import codecs
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hashee_sdk import limits
from hashee_sdk._version import __version__
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import UUID_PATTERN
from hashee_sdk.importers import notes, writing
from hashee_sdk.importers.branches import version_8
from hashee_sdk.importers.discover import NOTHING_IN_IT, Discovery
from hashee_sdk.importers.files import READ_ERRORS, explain
from hashee_sdk.importers.model import Found, Skip
from hashee_sdk.importers.sending import Sender
from hashee_sdk.scopes import CONVERSATIONS

if TYPE_CHECKING:
    from hashee_sdk.user.client import UserClient

Progress = Callable[[int, int], None]
"""Called with the bytes read so far, and the total."""


@dataclass
class Report:
    sessions: list[str] = field(default_factory=list)
    """The ids of all that the paths hold, unchanged ones too."""
    imported: Counter[str] = field(default_factory=Counter)
    """New or changed, by kind: session, note, bookmark, contact, profile."""
    unchanged: Counter[str] = field(default_factory=Counter)
    pruned: int = 0
    skipped: list[Skip] = field(default_factory=list)
    failed: list[Path] = field(default_factory=list)
    """The named paths that yielded nothing."""


class _Candidate(NamedTuple):
    found: Found
    id: str
    digest: str


def import_paths(
    client: "UserClient",
    paths: Sequence[str | os.PathLike[str]],
    *,
    prune: bool = False,
    encoding: str | None = None,
    progress: Progress | None = None,
    background: bool = False,
) -> Report:
    """Import files, folders and ZIPs. `background` sends from a second thread, which is faster."""
    encoding = checked_encoding(encoding)
    sources = [Discovery(Path(path), encoding) for path in paths]
    total = sum(source.total_bytes for source in sources)

    def advance() -> None:
        if progress:
            progress(sum(source.done_bytes for source in sources), total)

    waited, client.api.waits_out_limits = client.api.waits_out_limits, True
    sender = Sender(client.api, background=background)
    try:
        run = _Run(client, sender, encoding, advance)
        for source in sources:
            run.add(source, prune=prune)
        run.link_side_tasks()
        if run.report.imported:
            client.catch_up()
        return run.report
    finally:
        sender.close()
        client.api.waits_out_limits = waited


def namer(client: "UserClient") -> Callable[[tuple[str, ...]], str]:
    """Gives the id of whatever has a `Found.key`. Keyed once, since a folder asks for thousands."""
    keyed = blake2b(key=client.vault.blind_id("imported-ids").encode(), digest_size=16)

    def name(key: tuple[str, ...]) -> str:
        hashed = keyed.copy()
        hashed.update(ascii(key).encode())
        return version_8(hashed.hexdigest())

    return name


def checked_encoding(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")
        name = codecs.lookup(encoding or "utf-8").name
    except (LookupError, ValueError):
        raise HasheeError("INVALID_REQUEST", f"encoding: {encoding!r} is not a text encoding.") from None
    return "utf-8-sig" if name == "utf-8" else name


class _Run:
    def __init__(
        self, client: "UserClient", sender: Sender, encoding: str, advance: Callable[[], None]
    ) -> None:
        self.report = Report()
        self._client, self._sender, self._advance = client, sender, advance
        self._id = namer(client)
        # A new version may read the same bytes better, and so may another encoding.
        self._digest_key = client.vault.blind_id("digest", __version__, encoding).encode()
        self._seen: dict[str, tuple[str, int, str]] = {}
        self._done: set[str] = set()
        self._parents: dict[str, str] = {}
        self._kept_ids: dict[str, str] = {}
        self._folder_id = ""
        self._yielded = False

    def add(self, source: Discovery, *, prune: bool) -> None:
        self._folder_id, self._yielded = self._id(("folder", source.folder)), False
        skipped = len(self.report.skipped)
        queues: defaultdict[str, list[_Candidate]] = defaultdict(list)
        waiting = 0
        for entry in source:
            if isinstance(entry, Skip):
                self.report.skipped.append(entry)
                continue
            candidate = self._candidate(entry)
            collection = writing.COLLECTION_OF[entry.kind]
            if candidate.id in self._seen:
                if not self._supersedes(candidate):
                    continue
                self._flush(queues)
                self._sender.drain()
            self._seen[candidate.id] = candidate.digest, entry.revised_ms, entry.path
            queues[collection].append(candidate)
            waiting += entry.size or len(entry.source)
            if waiting > limits.BATCH_BYTES or len(queues[collection]) == limits.BATCH_ITEMS:
                self._flush(queues)
                waiting = 0
        self._flush(queues)
        self._sender.drain()
        if prune and source.is_folder:
            self._prune(source)
        if not self._yielded:
            self.report.failed.append(source.path)
            if len(self.report.skipped) == skipped:
                self.report.skipped.append(Skip(str(source.path), "", NOTHING_IN_IT))

    def link_side_tasks(self) -> None:
        links = [
            {"id": child, "parent_id": self._kept_ids.get(parent, parent)}
            for child, parent in self._parents.items()
        ]
        for batch in _batches(links):
            self._ask("side-tasks", side_tasks=batch)

    def _ask(self, route: str, **body: object) -> Any:
        return self._client.api.call("POST", f"/v1/import/{route}", body)

    def _candidate(self, found: Found) -> _Candidate:
        item_id = self._client.id if found.kind == "profile" else self._id(found.key)
        # With the id inside it, a digest does not show which two things are alike.
        digest = blake2b(item_id.encode() + found.source, key=self._digest_key, digest_size=16).hexdigest()
        return _Candidate(found, item_id, digest)

    def _supersedes(self, candidate: _Candidate) -> bool:
        """Two copies in one run must not take turns at replacing each other."""
        digest, revised_ms, path = self._seen[candidate.id]
        found = candidate.found
        if digest == candidate.digest:
            self._yielded |= candidate.id in self._done
            return False
        if found.revised_ms <= revised_ms:
            reason = f"another version of this {found.kind} was read from {path}"
            self.report.skipped.append(Skip(found.path, found.place, reason))
        return found.revised_ms > revised_ms

    def _flush(self, queues: dict[str, list[_Candidate]]) -> None:
        for collection, candidates in queues.items():
            self._write(collection, self._changed(collection, candidates))
        queues.clear()
        self._advance()

    def _changed(self, collection: str, candidates: list[_Candidate]) -> list[tuple[_Candidate, bool]]:
        """Those that differ from what is stored, each with whether anything is."""
        folder = self._folder_id if any(map(_is_note_file, candidates)) else None
        ids = [candidate.id for candidate in candidates]
        known = self._ask("digests", collection=collection, ids=ids, folder=folder)["digests"]
        # A takeout that returns to the account it came from finds its originals still there.
        originals = [c.found.original_id for c in candidates if UUID_PATTERN.fullmatch(c.found.original_id)]
        kept = self._ask("digests", collection=collection, ids=originals)["digests"] if originals else {}
        changed = []
        for candidate in candidates:
            found, stored = candidate.found, known.get(candidate.id.replace("-", ""))
            if found.original_id.replace("-", "") in kept:
                self._kept_ids[candidate.id] = found.original_id
                self._count(candidate._replace(id=found.original_id), self.report.unchanged)
            elif stored == candidate.digest:
                self._count(candidate, self.report.unchanged)
            elif stored is not None and found.kind == "profile":
                self.report.skipped.append(
                    Skip(found.path, found.place, "this account has a profile already")
                )
            else:
                changed.append((candidate, stored is not None))
        return changed

    def _write(self, collection: str, changed: list[tuple[_Candidate, bool]]) -> None:
        stored = [candidate.id for candidate, exists in changed if exists and collection == CONVERSATIONS]
        outlines = self._ask("outlines", ids=stored)["outlines"] if stored else {}
        for candidate, _ in changed:
            found, item_id, digest = candidate
            try:
                if collection == CONVERSATIONS:
                    change = writing.seal_session(self._client, found, item_id, outlines.get(item_id))
                else:
                    sealed = writing.seal_record(self._client, found, item_id)
            except (*READ_ERRORS, HasheeError) as error:
                self.report.skipped.append(Skip(found.path, found.place, explain(error)))
                continue
            if collection == CONVERSATIONS:
                self._sender.session(change.first, change.messages, digest)
                self.report.skipped += change.skips
                self._count(candidate, self.report.unchanged if change.is_empty else self.report.imported)
            else:
                folder = self._folder_id if _is_note_file(candidate) else None
                self._sender.record(collection, sealed | {"source": folder, "source_digest": digest})
                self._count(candidate, self.report.imported)

    def _count(self, candidate: _Candidate, counter: Counter[str]) -> None:
        self._yielded = True
        if candidate.id in self._done:
            return
        self._done.add(candidate.id)
        found = candidate.found
        counter[found.kind] += 1
        if found.kind == "session":
            self.report.sessions.append(candidate.id)
        if found.parent and found.original_id != candidate.id:
            self._parents[candidate.id] = self._id(found.parent)

    def _prune(self, source: Discovery) -> None:
        """A note is gone only if its file is: one that could not be read this time stays."""
        if not source.is_complete:
            reason = "nothing was pruned, because part of the folder could not be read"
            self.report.skipped.append(Skip(str(source.path), "", reason))
            return
        here = {self._id(notes.key(location)) for location in source.locations()} | self._seen.keys()
        folders = [self._id(("folder", folder)) for folder in source.folders()]
        stored = [
            uid for batch in _batches(folders) for uid in self._ask("folder-notes", folders=batch)["ids"]
        ]
        gone = [uid for uid in stored if uid not in here]
        self._client.delete_records("knowledge", gone)
        self.report.pruned += len(gone)
        self._yielded |= bool(gone)


def _is_note_file(candidate: _Candidate) -> bool:
    return candidate.found.key[0] == "note" and not candidate.found.in_archive


def _batches(values: Iterable[Any]) -> Iterator[list[Any]]:
    values = list(values)
    return (values[at : at + limits.BATCH_ITEMS] for at in range(0, len(values), limits.BATCH_ITEMS))
