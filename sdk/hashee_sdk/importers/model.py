"""What every format yields."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from hashee_sdk.formats.items import Json


class UnreadableError(Exception):
    """A file or record that cannot be imported. The text is the reason, as people will read it."""


class Skip(NamedTuple):
    path: str
    place: str
    """Where in the file, such as "line 12". Empty if the whole file is meant."""
    reason: str


@dataclass(slots=True)
class Found:
    """One session or record, located but not yet converted: most are unchanged, and never will be."""

    kind: str
    """session, note, bookmark, contact or profile."""
    path: str
    place: str
    key: tuple[str, ...]
    """What makes it the same thing in the next import."""
    source: bytes
    """Changes whenever what `load` returns would."""
    load: Callable[[], Json]
    """Gives a record's fields, or a session's `title` and `messages`."""
    parent: tuple[str, ...] = ()
    """The key of the session of which this is a side task."""
    revised_ms: int = 0
    """When its own program last changed it, if the format says. An older copy never replaces a newer."""
    original_id: str = ""
    """The id that it had in the account whose takeout this is."""
    size: int = 0
    """How much of its file it keeps in memory, where `source` is only a digest of that."""
    in_archive: bool = False

    @classmethod
    def of(cls, kind: str, path: str, place: str, key: tuple[str, ...], record: Json) -> "Found":
        """For a record that had to be converted to be told apart."""
        return cls(kind, path, place, key, orjson.dumps(record), lambda: record)
