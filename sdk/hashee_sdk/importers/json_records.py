"""The records of a JSON or JSON Lines file, one at a time, in memory that does not grow with the file."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import orjson

from hashee_sdk import limits
from hashee_sdk.importers.files import TEXT_BYTES, File, too_large
from hashee_sdk.importers.model import Skip

_DECODER = json.JSONDecoder(strict=False)
_PIECE_CHARS = limits.MIB
_GAP = re.compile(r"[\s,\ufeff]*")


class Record(NamedTuple):
    place: str
    value: Any
    source: bytes


def read_records(file: File, head: str) -> Iterator[Record | Skip]:
    first = head.partition("\n")[0].strip()
    lines = file.suffix in (".jsonl", ".ndjson") and first not in ("{", "[")
    with file.stream() as stream:
        yield from _lines(file, stream) if lines else _values(file, stream)


def _lines(file: File, stream: TextIO) -> Iterator[Record | Skip]:
    for number, line in enumerate(iter(lambda: stream.readline(TEXT_BYTES), ""), 1):
        if len(line) >= TEXT_BYTES:
            raise too_large(TEXT_BYTES)
        if not (text := line.strip().lstrip("\ufeff")):
            continue
        place = f"line {number}"
        try:
            value = _parse(text)
            yield Record(place, value, text.encode())
        except (UnicodeError, RecursionError) as error:
            yield file.skip(error, place)
        except ValueError:
            yield file.skip(
                "not valid JSON" if line.endswith("\n") else "the last line is half written", place
            )


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return _DECODER.decode(text)  # Slower, but it reads lone surrogates and NaN.


def _values(file: File, stream: TextIO) -> Iterator[Record | Skip]:
    """The elements of a top-level array, or else each top-level value."""
    buffer, at, number, line = "", 0, 0, 1
    in_array = ended = False
    while True:
        at = _GAP.match(buffer, at).end()  # type: ignore[union-attr]  # It matches the empty string.
        if buffer[at : at + 1] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, at)
        except json.JSONDecodeError as error:
            cut_short = error.pos > len(buffer) - 16 or error.msg.startswith("Unterminated string")
            if ended and at == len(buffer) and not in_array:
                return
            if ended or not cut_short:
                problem = "the file ends too soon" if cut_short else f"not valid JSON ({error.msg})"
                yield file.skip(f"{problem}; nothing after this was read", f"line {line + error.lineno - 1}")
                return
            if len(buffer) - at > TEXT_BYTES:
                raise too_large(TEXT_BYTES) from None
            # Growing by a multiple keeps the repeated attempts at one long record linear.
            more = stream.read(max(_PIECE_CHARS, 7 * (len(buffer) - at)))
            line += buffer.count("\n", 0, at)
            buffer, at, ended = buffer[at:] + more, 0, not more
            continue
        except ValueError:
            yield file.skip(
                "a number is thousands of digits long; nothing after this was read", f"record {number + 1}"
            )
            return
        number += 1
        try:
            yield Record(f"record {number}", value, buffer[at:end].encode())
        except UnicodeError as error:
            yield file.skip(error, f"record {number}")
        at = end
