"""Pages of a session. A round starts at a USER message; whatever precedes the first belongs to it."""

from typing import NamedTuple
from uuid import UUID

from core import sql
from hashee_sdk import limits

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


def page(
    session_id: UUID, *, rounds: int, before_id: int | None, watermark: int = END, for_owner: bool = False
) -> Page:
    """The last `rounds` rounds before the cursor and up to the watermark, or fewer if they are large.

    The caller has decided who may see it. Only the owner gets private parts and SYSTEM messages.
    """
    rounds = min(max(rounds, 1), limits.PAGE_ROUNDS)
    last = watermark if before_id is None else max(min(watermark, before_id - 1), 0)
    reach = rounds
    while not (starts := _round_starts(session_id, last, reach)):
        reach *= 2
    first = starts[0][0]
    for position, size in starts[1:rounds]:
        if size > limits.BATCH_BYTES:
            break
        first = position
    return Page(between(session_id, first, last, for_owner=for_owner), first or None)


def between(session_id: UUID, first: int, last: int, *, for_owner: bool = False) -> list[Message]:
    rows = sql.rows(_FOR_OWNER if for_owner else _FOR_OTHERS, session_id, max(first, 1), last)
    return list(map(Message._make, rows))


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
