"""The sealed item: a header in the clear, a body, an optional private part, and the writer's signature."""

import os
import re
from typing import Any, NamedTuple, Self

import orjson
from nacl import bindings as sodium

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.keys import TAG_BYTES, Identity, PublicKeys, VaultKey
from hashee_sdk.formats.primitives import (
    SEAL_OVERHEAD,
    b64,
    derive,
    digest,
    forged,
    labelled,
    seal,
    unb64,
    unlabelled,
    unseal,
    whole_number,
)
from hashee_sdk.scopes import CONVERSATIONS

DISCLOSED_ROLES = ("USER", "ASSISTANT", "TOOL")
"""The only messages that a grant, a link or an export can carry."""
MESSAGE_ROLES = (*DISCLOSED_ROLES, "SYSTEM")
TITLE_ROLE = "TITLE"
"""A session's title is an item of that session, and has the session's id."""
SALT_BYTES = 16
LATEST_TIME_MS = 253_402_214_400_000  # The last day of the year 9999.
UUID_PATTERN = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

Json = dict[str, Any]


class Header(NamedTuple):
    """The facts that an item's key is derived from. Whoever alters one gets a key that opens nothing."""

    owner_id: str
    collection: str
    item_id: str
    writer_id: str
    time_ms: int
    session_id: str = ""
    agent_id: str = ""
    role: str = ""
    tags: tuple[bytes, ...] = ()
    salt: bytes = b""
    private_digest: bytes = b""

    @property
    def may_speak(self) -> bool:
        """Whether the writer may write this. A session's agent may, in any voice but its owner's."""
        is_agents = self.role in MESSAGE_ROLES and self.role != "USER" and self.writer_id == self.agent_id
        return self.writer_id == self.owner_id or is_agents

    def encode(self) -> bytes:
        return labelled("header", *self[:8], b"".join(self.tags), self.salt, self.private_digest)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        try:
            owner, collection, item, writer, time, session, agent, role, tags, salt, private = unlabelled(
                "header", data
            )
            time_ms = whole_number(time)
            if time_ms > LATEST_TIME_MS or len(salt) != SALT_BYTES:
                raise ValueError("bad time or salt")
            return cls(
                owner.decode(),
                collection.decode(),
                item.decode(),
                writer.decode(),
                time_ms,
                session.decode(),
                agent.decode(),
                role.decode(),
                split_tags(tags),
                salt,
                private,
            )
        except ValueError:
            raise forged("header") from None


class Parts(NamedTuple):
    """A message ready to seal. Its owner sees `{**shared, **private}`; everyone else, `shared` at most."""

    role: str
    time_ms: int | None
    shared: Json
    private: Json


class SealedItem(NamedTuple):
    header: bytes
    body: bytes
    signature: bytes
    private: bytes | None = None

    @classmethod
    def from_wire(cls, data: Json) -> Self:
        private = data.get("private")
        return cls(
            unb64(data["header"]),
            unb64(data["body"]),
            unb64(data["signature"]),
            unb64(private) if private else None,
        )

    def to_wire(self) -> Json:
        wire = {"header": b64(self.header), "body": b64(self.body), "signature": b64(self.signature)}
        return wire | {"private": b64(self.private)} if self.private else wire

    def verify(self, writer: PublicKeys) -> None:
        writer.verify(_statement(self.header, self.body), self.signature, "item")


def split_tags(joined: bytes) -> tuple[bytes, ...]:
    if len(joined) % TAG_BYTES:
        raise ValueError("truncated tag")
    return tuple([joined[at : at + TAG_BYTES] for at in range(0, len(joined), TAG_BYTES)])


def container_key(vault: VaultKey, header: Header) -> bytes:
    """The key of the session or collection in which `header` says that its item lies."""
    if header.collection == CONVERSATIONS:
        return vault.content_key(header.session_id, header.agent_id)
    return vault.collection_key(header.collection)


def slot_key(container: bytes, item_id: str) -> bytes:
    """Opens every revision of one item. It is what a link gets."""
    return derive(container, "slot-key", item_id)


def item_key(slot: bytes, header: bytes) -> bytes:
    """Opens one revision of one item. It is what a grant gets."""
    return derive(slot, "item-key", header)


def revision_key(container: bytes, item_id: str, header: bytes) -> bytes:
    """The `item_key`, for whoever holds the key of the whole session or collection."""
    return item_key(slot_key(container, item_id), header)


def seal_item(
    header: Header, body: Json, private: Json | None, *, container: bytes, writer: Identity, owner: PublicKeys
) -> SealedItem:
    """Seal a new revision. `private` is boxed to the owner, so no key that opens `body` opens it."""
    box = None
    if private:
        box = sodium.crypto_box_seal(labelled("private", header.item_id, _encode(private)), owner.box)
    encoded = header._replace(
        salt=os.urandom(SALT_BYTES), private_digest=digest(box) if box else b""
    ).encode()
    sealed = seal(revision_key(container, header.item_id, encoded), _encode(body), "item")
    return SealedItem(encoded, sealed, writer.sign(_statement(encoded, sealed)), box)


def open_body(key: bytes, sealed_body: bytes) -> Json:
    return _decode(unseal(key, sealed_body, "item"))


def open_private(vault: VaultKey, header: Header, box: bytes | None) -> Json:
    if header.private_digest != (digest(box) if box else b""):
        raise forged("private part")
    if not box:
        return {}
    try:
        item_id, plaintext = unlabelled("private", vault.open_anonymous(box))
    except ValueError:
        raise forged("private part") from None
    # An agent signs its own headers, so without this it could pass off the owner's boxes as its own.
    if item_id != header.item_id.encode():
        raise forged("private part")
    return _decode(plaintext)


def _statement(header: bytes, sealed_body: bytes) -> bytes:
    return labelled("item-signature", header, digest(sealed_body))


def _encode(value: Json) -> bytes:
    try:
        data = orjson.dumps(value)
    except TypeError as error:
        raise HasheeError("INVALID_REQUEST", f"An item must be plain JSON: {error}.") from None
    # The margin is for the framing and the box of a private part.
    if len(data) > limits.ITEM_BYTES - 4 * SEAL_OVERHEAD:
        raise HasheeError(
            "PAYLOAD_TOO_LARGE", f"An item may hold {limits.ITEM_BYTES // limits.MIB} MiB at most."
        )
    return data


def _decode(plaintext: bytes) -> Json:
    try:
        value = orjson.loads(plaintext)
    except orjson.JSONDecodeError:
        raise forged("item") from None
    if not isinstance(value, dict):
        raise forged("item")
    return value
