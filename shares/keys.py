"""A link is its own key: the slot keys of what it shows are stored only under its token."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID

from hashee_sdk.formats.primitives import KEY_BYTES, derive, seal, unseal

BLOCK = 50
"""Positions in a block. Its 1.6 kB stay inside a PostgreSQL row."""
SALT_BYTES = 32
_ABSENT = bytes(KEY_BYTES)
_TOKEN = re.compile(r"[0-9a-fA-F]{64}")


@dataclass(frozen=True, slots=True)
class Token:
    """Never store or log one."""

    secret: bytes = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        return cls(bytes.fromhex(text)) if _TOKEN.fullmatch(text) else None

    @property
    def text(self) -> str:
        return self.secret.hex()

    @property
    def digest(self) -> bytes:
        return derive(self.secret, "share-digest")


class Keyring:
    """Seals and opens one share's slot keys."""

    def __init__(self, token: Token, share_id: UUID) -> None:
        self._key = derive(token.secret, "share-wrap-key")
        self._share_id = str(share_id)

    def seal_title(self, slot: bytes) -> bytes:
        return seal(self._key, slot, "share-title", self._share_id)

    def open_title(self, sealed: bytes) -> bytes:
        return unseal(self._key, sealed, "share-title", self._share_id)

    def seal_blocks(self, slots: dict[int, bytes]) -> list[tuple[int, bytes]]:
        """From positions with their keys, to block numbers with their ciphertext."""
        blocks = []
        for number in sorted({position // BLOCK for position in slots}):
            keys = b"".join(slots.get(position, _ABSENT) for position in _positions(number))
            blocks.append((number, seal(self._key, keys, "share-block", self._share_id, number)))
        return blocks

    def open_blocks(self, blocks: Iterable[tuple[int, bytes]], wanted: Iterable[int]) -> dict[int, bytes]:
        """The keys of those `wanted` positions that have one."""
        opened = {
            number: unseal(self._key, sealed, "share-block", self._share_id, number)
            for number, sealed in blocks
        }
        slots = {}
        for position in wanted:
            number, index = divmod(position, BLOCK)
            if (
                key := opened.get(number, b"")[index * KEY_BYTES : (index + 1) * KEY_BYTES]
            ) and key != _ABSENT:
                slots[position] = key
        return slots


def _positions(number: int) -> range:
    return range(number * BLOCK, (number + 1) * BLOCK)
