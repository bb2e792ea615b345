"""Checkpoints (c2sp.org/tlog-checkpoint) in signed notes (c2sp.org/signed-note), with Ed25519."""

import re
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.primitives import b64, unb64

_ED25519 = b"\x01"
_NOTE = re.compile(
    r"(?P<text>(?P<origin>.+)\n(?P<size>0|[1-9][0-9]{0,18})\n(?P<root>[A-Za-z0-9+/]{43}=)\n(?:.+\n)*)"
    r"\n(?P<signatures>(?:— \S+ \S+\n)+)"
)
_VERIFIER_KEY = re.compile(r"(?P<name>[^+\s]+)\+[0-9a-f]{8}\+(?P<key>[A-Za-z0-9+/]{44})")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes

    @classmethod
    def unverified(cls, note: str) -> Self:
        """What a note says, whoever signed it."""
        if not (parts := _NOTE.fullmatch(note)):
            raise HasheeError(
                "VERIFICATION_FAILED",
                "This is not a checkpoint: expected an origin, a size, a root, a blank line and a signature.",
            )
        return cls(parts["origin"], int(parts["size"]), unb64(parts["root"]))


@dataclass(frozen=True, slots=True)
class Verifier:
    name: str
    public_key: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        if parts := _VERIFIER_KEY.fullmatch(text):
            verifier = cls(parts["name"], unb64(parts["key"])[1:])
            if str(verifier) == text:
                return verifier
        raise HasheeError("KEY_INVALID", "This is not an Ed25519 verifier key, which reads NAME+ID+KEY.")

    @property
    def key_id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + _ED25519 + self.public_key).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.key_id.hex()}+{b64(_ED25519 + self.public_key)}"

    def has_signed(self, note: str) -> bool:
        """Signatures by others, such as witnesses, are passed over."""
        if not (parts := _NOTE.fullmatch(note)):
            return False
        for line in parts["signatures"].splitlines():
            _, name, encoded = line.split(" ")
            with suppress(ValueError, BadSignatureError):
                signature = unb64(encoded)
                if name == self.name and signature[:4] == self.key_id:
                    VerifyKey(self.public_key).verify(parts["text"].encode(), signature[4:])
                    return True
        return False

    def open(self, note: str) -> Checkpoint:
        if not self.has_signed(note):
            raise HasheeError("VERIFICATION_FAILED", "The checkpoint is not signed by the log's key.")
        return Checkpoint.unverified(note)


class Signer:
    def __init__(self, seed: bytes) -> None:
        self._key = SigningKey(seed)
        public_key = bytes(self._key.verify_key)
        # Named after the key, since a server's address can change.
        self.verifier = Verifier(f"hashee/{sha256(public_key).hexdigest()[:16]}", public_key)

    def sign(self, checkpoint: Checkpoint) -> str:
        text = f"{checkpoint.origin}\n{checkpoint.size}\n{b64(checkpoint.root)}\n"
        signature = self.verifier.key_id + self._key.sign(text.encode()).signature
        return f"{text}\n— {self.verifier.name} {b64(signature)}\n"
