"""Pages of a session. A round starts at a USER message; whatever precedes the first belongs to it."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from uuid import UUID

from core import sql
from hashee_sdk import limits
from vault.selectors import how_many_fit

DEFAULT_ROUNDS = 5
END = 2**31 - 1

# From the start of the round before the page, if there is one. No ciphertext is read.
_OUTLINE = sql.Prepared("""
    SELECT position, role, size FROM vault_item
    WHERE session_id = %s AND position <= %s AND position >= COALESCE((
        SELECT position FROM vault_item WHERE session_id = %s AND role = 'USER' AND position <= %s
        ORDER BY position DESC LIMIT 1 OFFSET %s
    ), 1)
    ORDER BY position DESC
""")
# The first answer after a USER message some rounds on. Only an answer shows whether a round starts before it.
_AHEAD = """
    SELECT position FROM vault_item
    WHERE session_id = %s AND role IN ('ASSISTANT', 'TOOL') AND position <= %s AND position > (
        SELECT position FROM vault_item WHERE session_id = %s AND role = 'USER' AND position > %s
        ORDER BY position LIMIT 1 OFFSET %s
    )
    ORDER BY position LIMIT 1
"""
_OUTLINE_AFTER = """
    SELECT position, role, size FROM vault_item
    WHERE session_id = %s AND position > %s AND position <= %s ORDER BY position DESC
"""
_SIZES = (
    "SELECT position, size FROM vault_item WHERE session_id = %s AND position > %s ORDER BY position LIMIT %s"
)
_MESSAGES = """
    SELECT position, role, time_ms, header, body, signature, {private} FROM vault_item
    WHERE session_id = %s AND position BETWEEN %s AND %s {roles} ORDER BY position
"""
_FOR_OWNER = sql.Prepared(_MESSAGES.format(private="private", roles=""))
_FOR_OTHERS = sql.Prepared(_MESSAGES.format(private="NULL", roles="AND role <> 'SYSTEM'"))


class Message(NamedTuple):
    id: int
    role: str
    time_ms: int
    header: bytes
    body: bytes
    signature: bytes
    private: bytes | None


class Span(NamedTuple):
    """The positions that a page covers, whether or not messages are still there."""

    session_id: UUID
    first: int
    last: int
    next_before_id: int | None = None
    """The cursor of the earlier page, if there is one."""

    def statement(self, *, for_owner: bool = False) -> sql.Statement:
        """Selects its `Message`s. Only the owner gets private parts and SYSTEM messages."""
        return (_FOR_OWNER if for_owner else _FOR_OTHERS, self.session_id, self.first, self.last)

    def messages(self, *, for_owner: bool = False) -> list[Message]:
        return list(map(Message._make, sql.rows(*self.statement(for_owner=for_owner))))


def page(session_id: UUID, *, rounds: int, before_id: int | None, watermark: int = END) -> Span:
    """The last `rounds` rounds before the cursor and up to the watermark, or fewer if they are large.

    The caller has decided who may see it.
    """
    last = watermark if before_id is None else max(min(watermark, before_id - 1), 0)
    rounds = reach = _clamped(rounds)
    starts: list[tuple[int, int]] = []
    while not starts:
        outline = sql.rows(_OUTLINE, session_id, last, session_id, last, reach)
        starts, total = _round_starts(outline)
        if sum(role == "USER" for _, role, _ in outline) <= reach:
            starts.append((0, total))  # The top.
        reach *= 2
    first = starts[0][0]
    for position, size in starts[1:rounds]:
        if size > limits.BATCH_BYTES:
            break
        first = position
    return Span(session_id, max(first, 1), last, first or None)


def page_after(session_id: UUID, *, rounds: int, after_id: int, watermark: int) -> Span:
    """The first `rounds` rounds after a message, for reading from the start."""
    after_id = min(after_id, watermark)
    rounds = reach = _clamped(rounds)
    ends: list[tuple[int, int]] = []
    while not ends:
        ahead = sql.row(_AHEAD, session_id, watermark, session_id, after_id, reach)
        outline = sql.rows(_OUTLINE_AFTER, session_id, after_id, ahead[0] if ahead else watermark)
        starts, total = _round_starts(outline)
        ends = [(position - 1, total - size) for position, size in reversed(starts)]
        if not ahead:
            ends.append((watermark, total))
        reach *= 2
    last = max([ends[0][0], *(end for end, size in ends[:rounds] if size <= limits.BATCH_BYTES)])
    return Span(session_id, after_id + 1, last, after_id + 1 if after_id else None)


def batches(session_id: UUID, after_id: int = 0) -> Iterator[list[Message]]:
    """Every message that others may see, in order, a few MiB at a time."""
    while outline := sql.rows(_SIZES, session_id, after_id, limits.PAGE_ITEMS):
        last = outline[how_many_fit(size for _, size in outline) - 1][0]
        yield Span(session_id, after_id + 1, last).messages()
        after_id = last


def _clamped(rounds: int) -> int:
    return min(max(rounds, 1), limits.PAGE_ROUNDS)


def _round_starts(outline: list[tuple[Any, ...]]) -> tuple[list[tuple[int, int]], int]:
    """Where a page could start, the latest first, each with the bytes from there on; and the bytes in all."""
    starts, total, answer = [], 0, ""
    candidate = None
    for position, role, size in outline:
        total += size
        if role == "USER":
            # Only a message with an earlier USER message above it can start a page.
            if candidate:
                starts.append(candidate)
            # One typed while a tool ran does not: the result stays with its call.
            candidate = None if answer == "TOOL" else (position, total)
        elif role != "SYSTEM":
            answer = role
    return starts, total
