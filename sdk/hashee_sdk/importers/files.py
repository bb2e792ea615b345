"""Files, whether they lie in a folder or in a ZIP."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.importers.model import Skip, UnreadableError

READ_ERRORS = (
    UnreadableError,
    OSError,
    EOFError,
    UnicodeError,
    RecursionError,
    zipfile.BadZipFile,
    zlib.error,
)
TEXT_BYTES = 256 * limits.MIB
"""One conversation in an export, one line of a log, or a whole file of any other kind."""
ARCHIVE_DEPTH = 2
ARCHIVE_MEMBERS = 1_000_000

NOT_FOLLOWED = "a link or special file; name what it points to"

_NOT_CONTENT = ("__MACOSX", "node_modules")


@dataclass(slots=True)
class File:
    path: str
    """As the person would recognise it."""
    location: str
    """Absolute, and so the same from whichever folder the command is run."""
    size: int
    open: Callable[[], IO[bytes]]
    encoding: str = "utf-8-sig"
    depth: int = 0
    """How many ZIPs it lies in."""

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.path)[1].lower()  # noqa: PTH122 - a Path for each file is slow.

    def stream(self) -> io.TextIOWrapper:
        """Bytes that do not decode are kept, so that `utf8` can refuse just the record that has them."""
        return io.TextIOWrapper(self.open(), self.encoding, "surrogateescape")

    def read(self, limit: int = TEXT_BYTES) -> bytes:
        if self.size > limit:
            raise too_large(limit)
        with self.open() as stream:
            return stream.read()

    def decode(self, data: bytes) -> str:
        return data.decode(self.encoding).replace("\r\n", "\n").replace("\r", "\n")

    def text(self) -> str:
        return self.decode(self.read())

    def skip(self, reason: str | Exception, place: str = "") -> Skip:
        return Skip(self.path, place, reason if isinstance(reason, str) else explain(reason))


def too_large(limit: int) -> UnreadableError:
    return UnreadableError(f"larger than the limit of {limit // limits.MIB} MiB")


def explain(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "not in the expected text encoding; name it with --encoding, such as cp1252, gb18030 or utf-16"
    if isinstance(error, HasheeError):
        return error.message
    if isinstance(error, RecursionError):
        return f"nested more than {limits.NESTING} deep"
    if isinstance(error, OSError):
        return (error.strerror or str(error)).lower()
    if isinstance(error, EOFError | zipfile.BadZipFile | zlib.error):
        return f"the ZIP is damaged or incomplete ({error})"
    return str(error)


def on_disk(path: str, location: str, size: int, encoding: str) -> File:
    return File(path, location, size, partial(io.FileIO, location), encoding)


def walk(folder: Path, encoding: str) -> Iterator[File | Skip]:
    """Every file below `folder`, by name. Links are not followed: they could lead anywhere on the disk."""
    folders = [(os.fspath(folder), os.fspath(folder.resolve()))]
    while folders:
        shown, location = folders.pop()
        try:
            entries = sorted(os.scandir(location), key=lambda entry: entry.name)
        except OSError as error:
            yield Skip(shown, "", explain(error))
            continue
        below = []
        for entry in entries:
            path = shown + os.sep + entry.name
            if _is_hidden(entry.name):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    below.append((path, entry.path))
                elif entry.is_file(follow_symlinks=False):
                    yield on_disk(path, entry.path, entry.stat().st_size, encoding)
                else:
                    yield Skip(path, "", NOT_FOLLOWED)
            except OSError as error:
                yield Skip(path, "", explain(error))
        folders += reversed(below)


def members(archive: zipfile.ZipFile, file: File, room: int) -> list[File]:
    """Nothing is unpacked to disk, and `zipfile` never reads past a member's declared size."""
    infos = archive.infolist()
    if file.depth >= ARCHIVE_DEPTH:
        raise UnreadableError(f"ZIPs are nested more than {ARCHIVE_DEPTH} deep")
    if len(infos) > ARCHIVE_MEMBERS:
        raise UnreadableError(f"the ZIP has more than {ARCHIVE_MEMBERS:,} files")
    if sum(info.file_size for info in infos) > room:
        raise UnreadableError(f"the ZIP unpacks to more than {limits.ARCHIVE_BYTES // limits.GIB} GiB")
    return [
        File(
            f"{file.path}/{info.filename}",
            f"{file.location}/{info.filename}",
            info.file_size,
            partial(_open_member, archive, info),
            file.encoding,
            file.depth + 1,
        )
        for info in sorted(infos, key=lambda info: info.filename)
        if not info.is_dir() and not any(map(_is_hidden, info.filename.removeprefix("./").split("/")))
    ]


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise UnreadableError("the ZIP has a password; unpack it first")
    # Only these two are unpacked a piece at a time; the others can expand without bound in one step.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("the ZIP uses an unusual compression; unpack it first")
    return archive.open(info)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _NOT_CONTENT
