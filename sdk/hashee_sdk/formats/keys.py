"""The secrets that people and agents keep, and every key derived from them."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.primitives import KEY_BYTES, b64, derive, digest, forged, labelled, unb64

VAULT_KEY_PREFIX = "hvk_"
AGENT_KEY_PREFIX = "hak_"
SESSION_KEY_PREFIX = "hck_"
TAG_BYTES = 16


def new_vault_key() -> str:
    """Make a person's vault key. Do it once, and save it: nobody can recover it."""
    return VAULT_KEY_PREFIX + secrets.token_hex(KEY_BYTES)


def new_agent_key() -> str:
    return AGENT_KEY_PREFIX + secrets.token_hex(KEY_BYTES)


def parse_key(text: str, prefix: str, name: str) -> bytes:
    match = re.fullmatch(prefix + "([0-9a-f]{64})", text.strip().lower())
    if not match:
        raise HasheeError("KEY_INVALID", f"That is no {name}: expected {prefix} and 64 hexadecimal digits.")
    return bytes.fromhex(match[1])


@dataclass(frozen=True, slots=True)
class PublicKeys:
    box: bytes
    sign: bytes

    @classmethod
    def from_wire(cls, data: dict[str, str]) -> Self:
        return cls(unb64(data["box"]), unb64(data["sign"]))

    def to_wire(self) -> dict[str, str]:
        return {"box": b64(self.box), "sign": b64(self.sign)}

    def fingerprint(self, holder_id: str) -> str:
        """Bound to the holder's id, so that a connect link vouches for one agent only."""
        return digest(labelled("fingerprint", holder_id, self.box, self.sign)).hex()

    def connect_url(self, base_url: str, agent_id: str) -> str:
        """The fingerprint is in the fragment, which browsers do not send."""
        return f"{base_url}/agents/{agent_id}/connect#{self.fingerprint(agent_id)}"

    def verify(self, statement: bytes, signature: bytes, what: str) -> None:
        if len(signature) != sodium.crypto_sign_BYTES or len(self.sign) != KEY_BYTES:
            raise forged(what)
        try:
            sodium.crypto_sign_open(signature + statement, self.sign)
        except CryptoError:
            raise forged(what) from None


class Identity:
    """A box key pair and a signing key pair, both derived from one secret."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._box_secret = derive(secret, "box-key")
        sign_public, self._sign_secret = sodium.crypto_sign_seed_keypair(derive(secret, "sign-key"))
        self.public = PublicKeys(sodium.crypto_scalarmult_base(self._box_secret), sign_public)

    def sign(self, statement: bytes) -> bytes:
        return sodium.crypto_sign(statement, self._sign_secret)[: sodium.crypto_sign_BYTES]

    def pair_key(self, peer: PublicKeys) -> bytes:
        """The key that only this identity and `peer` can compute. Keys travel between them under it."""
        try:
            return derive(sodium.crypto_box_beforenm(peer.box, self._box_secret), "pair-key")
        except CryptoError:
            raise forged("public key") from None

    def open_anonymous(self, box: bytes) -> bytes:
        try:
            return sodium.crypto_box_seal_open(box, self.public.box, self._box_secret)
        except CryptoError:
            raise forged("private part") from None


class AgentKey(Identity):
    def __init__(self, text: str) -> None:
        super().__init__(parse_key(text, AGENT_KEY_PREFIX, "agent key"))


class VaultKey(Identity):
    def __init__(self, text: str) -> None:
        super().__init__(parse_key(text, VAULT_KEY_PREFIX, "vault key"))

    def collection_key(self, collection: str) -> bytes:
        return derive(self._secret, "collection-key", collection)

    def tag_key(self, collection: str) -> bytes:
        return derive(self._secret, "tag-key", collection)

    def content_key(self, session_id: str, agent_id: str) -> bytes:
        """`agent_id` is empty for a session that no agent takes part in."""
        return derive(self._secret, "content-key", session_id, agent_id)

    def scope_key(self, consent_digest: bytes, scope_id: str) -> bytes:
        return derive(self._secret, "scope-key", consent_digest, scope_id)

    def blind_id(self, *names: str | bytes) -> str:
        """A stable id for something imported: a version 8 UUID that tells the server nothing of `names`."""
        raw = bytearray(derive(self._secret, "blind-id", *names)[:16])
        raw[6] = raw[6] & 0x0F | 0x80
        raw[8] = raw[8] & 0x3F | 0x80
        return str(UUID(bytes=bytes(raw)))


def fold_tag(tag: str) -> str:
    """The form in which tags are compared.

    Upper case and then lower folds ß and ς as `casefold` does, and JavaScript can do the same.
    """
    folded = unicodedata.normalize("NFKC", tag).lower().upper().lower()
    return unicodedata.normalize("NFKC", folded).strip(" \t\r\n").lstrip("#")


def blind_tag(tag_key: bytes, tag: str) -> bytes:
    return derive(tag_key, "tag", fold_tag(tag))[:TAG_BYTES]


def share_token(content_key: bytes, salt: bytes) -> bytes:
    return derive(content_key, "share-token", salt)
