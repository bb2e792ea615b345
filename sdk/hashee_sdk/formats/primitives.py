"""Framing, derivation and encryption. Each use names its purpose, so no value can stand in for another."""

import os
import struct
import time
from functools import cache
from hashlib import blake2b

import pybase64
from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from hashee_sdk.errors import HasheeError

KEY_BYTES = 32
_VERSION = b"\x01"
_NONCE_END = 1 + sodium.crypto_aead_xchacha20poly1305_ietf_NPUBBYTES
SEAL_OVERHEAD = _NONCE_END + sodium.crypto_aead_xchacha20poly1305_ietf_ABYTES
_LENGTH = struct.Struct(">I")

Part = bytes | str | int
"""Text is framed as UTF-8, and a whole number as its decimal digits."""


def forged(what: str) -> HasheeError:
    return HasheeError("VERIFICATION_FAILED", f"The {what} was altered, or was made with another key.")


def frame(*parts: Part) -> bytes:
    """Join `parts` so that they can be split in one way only: each follows its 32-bit length."""
    pieces: list[bytes] = []
    for part in parts:
        data = part if isinstance(part, bytes) else str(part).encode()
        pieces += (_LENGTH.pack(len(data)), data)
    return b"".join(pieces)


def unframe(data: bytes) -> list[bytes]:
    """Undo `frame`. Raises ValueError unless `data` is exactly a run of parts."""
    parts, at, end = [], 0, len(data)
    while at + 4 <= end:
        start = at + 4
        at = start + _LENGTH.unpack_from(data, at)[0]
        parts.append(data[start:at])
    if at != end:
        raise ValueError("truncated frame")
    return parts


def labelled(purpose: str, *parts: Part) -> bytes:
    return _label(purpose) + frame(*parts) if parts else _label(purpose)


@cache
def _label(purpose: str) -> bytes:
    return frame(f"hashee/v1/{purpose}")


def unlabelled(purpose: str, data: bytes) -> list[bytes]:
    """Undo `labelled`. Raises ValueError for another purpose or format version."""
    label, *parts = unframe(data)
    if label != f"hashee/v1/{purpose}".encode():
        raise ValueError(f"not a version 1 {purpose}")
    return parts


def whole_number(part: bytes) -> int:
    """Read a framed number: plain digits, few enough to be exact in JavaScript."""
    if not (part.isdigit() and len(part) <= 15 and (part == b"0" or not part.startswith(b"0"))):
        raise ValueError("not a whole number")
    return int(part)


def digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=KEY_BYTES).digest()


def derive(key: bytes, purpose: str, *parts: Part) -> bytes:
    return blake2b(labelled(purpose, *parts), key=key, digest_size=KEY_BYTES).digest()


def seal(key: bytes, plaintext: bytes, purpose: str, *context: Part) -> bytes:
    """Encrypt, as version byte, nonce, ciphertext and tag. `purpose` and `context` are authenticated."""
    nonce = os.urandom(_NONCE_END - 1)
    associated = labelled(purpose, *context)
    return (
        _VERSION
        + nonce
        + sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(plaintext, associated, nonce, key)
    )


def unseal(key: bytes, sealed: bytes, purpose: str, *context: Part) -> bytes:
    if sealed[:1] != _VERSION or len(sealed) < SEAL_OVERHEAD:
        raise forged(purpose)
    try:
        return sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(
            sealed[_NONCE_END:], labelled(purpose, *context), sealed[1:_NONCE_END], key
        )
    except CryptoError:
        raise forged(purpose) from None


b64 = pybase64.b64encode_as_string


def unb64(text: str) -> bytes:
    return pybase64.b64decode(text, validate=True)


def now_ms() -> int:
    return time.time_ns() // 1_000_000
