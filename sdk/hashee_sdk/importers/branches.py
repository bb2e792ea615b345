"""Compare a transcript with what an earlier import of it stored, knowing only keyed hashes."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import orjson

from hashee_sdk.formats.items import Json, Parts

_IDENTITY_CHARS = len("xxxxxxxx-xxxx-8xxx")


class Plan(NamedTuple):
    remove: list[int]
    """The first and last stored message that the transcript no longer has; empty if it only grew."""
    append: list[int]
    """Indexes into the transcript."""


def version_8(digits: str) -> str:
    """The UUID that marks something as imported, from 32 hexadecimal digits."""
    return f"{digits[:8]}-{digits[8:12]}-8{digits[13:16]}-8{digits[17:20]}-{digits[20:]}"


def message_ids(key: bytes, messages: Sequence[Parts]) -> list[str]:
    """A version 8 UUID for each message: half says which message it is, and half all that it holds.

    A reply in a live log gains tool calls and line counts after it is first seen. That changes the second
    half, so that it is stored again, and not the first, so that it stays retracted if its owner said so.
    """
    ids = []
    repeats: Counter[bytes] = Counter()
    for role, time_ms, shared, private in messages:
        anchor = time_ms, shared.get("toolCallId"), private.get("content", shared["content"])
        which = blake2b(orjson.dumps((role, anchor)), key=key, digest_size=16).digest()
        repeats[which] += 1
        first = blake2b(which + b"%d" % repeats[which], key=key, digest_size=8).hexdigest()
        rest = blake2b(first.encode() + orjson.dumps((shared, private)), key=key, digest_size=8).hexdigest()
        ids.append(version_8(first + rest))
    return ids


def plan(ids: Sequence[str], outline: Json) -> Plan:
    retracted = {uid[:_IDENTITY_CHARS] for uid in outline["retracted"]}
    wanted = [index for index, uid in enumerate(ids) if uid[:_IDENTITY_CHARS] not in retracted]
    stored = outline["messages"]
    same = 0
    while same < min(len(wanted), len(stored)) and ids[wanted[same]] == stored[same][1]:
        same += 1
    return Plan([stored[same][0], stored[-1][0]] if same < len(stored) else [], wanted[same:])
