"""Pages of a session. A round starts at a USER message; whatever precedes the first belongs to it."""

from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

from core import sql
from hashee_sdk import limits
from vault.selectors import how_many_fit

DEFAULT_ROUNDS = 5
END = 2**31 - 1

# From the start of the round before the page, if there is one. No ciphertext is read.
_OUTLINE = """
    SELECT position, role, size FROM vault_item
    WHERE session_id = %s AND position <= %s AND position >= COALESCE((
        SELECT position FROM vault_item WHERE session_id = %s AND role = 'USER' AND position <= %s
        ORDER BY position DESC LIMIT 1 OFFSET %s
    ), 1)
    ORDER BY position DESC
"""
_AHEAD = """
    SELECT position FROM vault_item
    WHERE session_id = %s AND role = 'USER' AND position > %s AND position <= %s
    ORDER BY position LIMIT 1 OFFSET %s
"""
_SIZE = "SELECT SUM(size) FROM vault_item WHERE session_id = %s AND position > %s AND position <= %s"
_SIZES = (
    "SELECT position, size FROM vault_item WHERE session_id = %s AND position > %s ORDER BY position LIMIT %s"
)
_MESSAGES = """
    SELECT position, role, time_ms, header, body, signature, {private} FROM vault_item
    WHERE session_id = %s AND position BETWEEN %s AND %s {roles} ORDER BY position
"""
_FOR_OWNER = _MESSAGES.format(private="private", roles="")
_FOR_OTHERS = _MESSAGES.format(private="NULL", roles="AND role <> 'SYSTEM'")


class Message(NamedTuple):
    id: int
    role: str
    time_ms: int
    header: bytes
    body: bytes
    signature: bytes
    private: bytes | None


class Page(NamedTuple):
    messages: list[Message]
    next_before_id: int | None
    """The cursor of the earlier page, if there is one."""
    last: int
    """The position that the page reaches, whether or not a message is still there."""


def page(
    session_id: UUID, *, rounds: int, before_id: int | None, watermark: int = END, for_owner: bool = False
) -> Page:
    """The last `rounds` rounds before the cursor and up to the watermark, or fewer if they are large.

    The caller has decided who may see it. Only the owner gets private parts and SYSTEM messages.
    """
    last = watermark if before_id is None else max(min(watermark, before_id - 1), 0)
    rounds = reach = _clamped(rounds)
    while not (starts := _round_starts(session_id, last, reach)):
        reach *= 2
    first = starts[0][0]
    for position, size in starts[1:rounds]:
        if size > limits.BATCH_BYTES:
            break
        first = position
    return Page(between(session_id, first, last, for_owner=for_owner), first or None, last)


def page_after(session_id: UUID, *, rounds: int, after_id: int, watermark: int) -> Page:
    """The first `rounds` rounds after a message, for reading from the start. It is never the owner's view."""
    after_id = min(after_id, watermark)
    rounds = _clamped(rounds)
    reach = rounds + 1
    while True:
        ahead = sql.row(_AHEAD, session_id, after_id, watermark, reach)
        far = ahead[0] - 1 if ahead else watermark
        starts = [start for start in _round_starts(session_id, far, reach + 1) if start[0] > after_id]
        # The start of the page itself is no place to end it.
        total = sql.rows(_SIZE, session_id, after_id, far)[0][0] or 0
        ends = [(position - 1, total - size) for position, size in reversed(starts) if size < total]
        if ends or not ahead:
            break
        reach *= 2
    if not ahead:
        ends.append((watermark, total))
    last = max([ends[0][0], *(end for end, size in ends[:rounds] if size <= limits.BATCH_BYTES)])
    return Page(between(session_id, after_id + 1, last), after_id + 1 if after_id else None, last)


def batches(session_id: UUID, after_id: int = 0) -> Iterator[list[Message]]:
    """Every message that others may see, in order, a few MiB at a time."""
    while outline := sql.rows(_SIZES, session_id, after_id, limits.PAGE_ITEMS):
        last = outline[how_many_fit(size for _, size in outline) - 1][0]
        yield between(session_id, after_id + 1, last)
        after_id = last


def between(session_id: UUID, first: int, last: int, *, for_owner: bool = False) -> list[Message]:
    rows = sql.rows(_FOR_OWNER if for_owner else _FOR_OTHERS, session_id, max(first, 1), last)
    return list(map(Message._make, rows))


def _clamped(rounds: int) -> int:
    return min(max(rounds, 1), limits.PAGE_ROUNDS)


def _round_starts(session_id: UUID, last: int, reach: int) -> list[tuple[int, int]]:
    """Where a page could start, the latest first, each with the bytes from there to `last`. 0 is the top."""
    starts, total, asked, answer = [], 0, 0, ""
    candidate = None
    for position, role, size in sql.rows(_OUTLINE, session_id, last, session_id, last, reach):
        total += size
        if role == "USER":
            asked += 1
            # Only a message with an earlier USER message above it can start a page.
            if candidate:
                starts.append(candidate)
            # One typed while a tool ran does not: the result stays with its call.
            candidate = None if answer == "TOOL" else (position, total)
        elif role != "SYSTEM":
            answer = role
    return [*starts, (0, total)] if asked <= reach else starts
