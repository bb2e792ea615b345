"""Streams rows as CSV or JSON Lines, once the download itself is in the audit log."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from django.utils import timezone

from audit.services import record
from core import envelope
from core.actors import Actor
from hashee_sdk.errors import HasheeError

Batches = Iterable[Sequence[Mapping[str, Any]]]

_CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*[=+\-@＝＋－＠'\t\r]|[\d\s.,:/%$()eE+-]+$|(?i:true|false)$")
# Where commas are decimal points, it also ends a cell at a semicolon.
_BEFORE_INNER_FORMULA = re.compile(r'[;\t\r\n](?=[ "]*[=+\-@＝＋－＠])')


def download(
    actor: Actor,
    name: str,
    columns: Sequence[str],
    batches: Batches,
    *,
    form: str,
    filters: Mapping[str, object],
    user_id: UUID | None = None,
) -> StreamingHttpResponse:
    """`batches` is not read until the audit row has been written."""
    if form not in _CONTENT_TYPES:
        raise HasheeError("INVALID_REQUEST", "export: Must be csv or jsonl.")
    record(actor, "READ", "log.export", name, user_id=user_id, format=form, filters=dict(filters))
    chunks = _as_csv(columns, batches) if form == "csv" else _as_json_lines(columns, batches)
    disposition = f'attachment; filename="{name}-{timezone.now():%Y%m%d-%H%M%S}.{form}"'
    return StreamingHttpResponse(
        chunks, content_type=_CONTENT_TYPES[form], headers={"Content-Disposition": disposition}
    )


def _as_json_lines(columns: Sequence[str], batches: Batches) -> Iterator[bytes]:
    for batch in batches:
        yield b"".join(envelope.encode({column: row[column] for column in columns}) + b"\n" for row in batch)


def _as_csv(columns: Sequence[str], batches: Batches) -> Iterator[bytes]:
    yield _lines([columns]).encode("utf-8-sig")  # Without the mark, Excel guesses another encoding.
    for batch in batches:
        yield _lines([_cell(row[column]) for column in columns] for row in batch).encode()


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _as_text(value)
    if isinstance(value, dict | list):
        return _as_text(envelope.encode(value).decode())
    return envelope.encode(value).decode().strip('"') if isinstance(value, datetime) else value


def _as_text(text: str) -> str:
    if _BEFORE_INNER_FORMULA.search(text):
        text = _BEFORE_INNER_FORMULA.sub(r"\g<0>'", text)
    return f"'{text}" if _NOT_TEXT.match(text) else text
