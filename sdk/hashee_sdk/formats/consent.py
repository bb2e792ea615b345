"""What a person signs when approving a request, what that covers, and how its keys reach the agent."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import (
    DISCLOSED_ROLES,
    Header,
    container_key,
    revision_key,
    split_tags,
)
from hashee_sdk.formats.keys import PublicKeys, VaultKey, blind_tag, fold_tag
from hashee_sdk.formats.primitives import (
    digest,
    forged,
    frame,
    labelled,
    seal,
    unframe,
    unlabelled,
    unseal,
    whole_number,
)
from hashee_sdk.scopes import CONVERSATIONS, ONE_TIME, PERMANENT, SCOPES

DAY_MS = 86_400_000
NEVER = 0


class Term(NamedTuple):
    """One scope of a consent. Its times are absolute, so no server can stretch them."""

    scope_id: str
    ends_ms: int
    """Exclusive; `NEVER` for a permanent scope."""
    one_time: bool
    since_ms: int
    """The oldest message covered; 0 outside conversations."""
    tags: tuple[bytes, ...]
    """If any, only items with at least one of these blind tags are covered."""

    @classmethod
    def of(
        cls, scope_id: str, issued_ms: int, duration_days: int, lookback_days: int, tags: Iterable[bytes] = ()
    ) -> Self:
        # A one-time scope waits a day for its one pass.
        ends_ms = NEVER if duration_days == PERMANENT else issued_ms + max(duration_days, 1) * DAY_MS
        looks_back = SCOPES[scope_id].collection == CONVERSATIONS
        since_ms = max(issued_ms - lookback_days * DAY_MS, 0) if looks_back else 0
        return cls(scope_id, ends_ms, duration_days == ONE_TIME, since_ms, tuple(sorted(set(tags))))

    def encode(self) -> bytes:
        return frame(self.scope_id, self.ends_ms, int(self.one_time), self.since_ms, b"".join(self.tags))

    @classmethod
    def decode(cls, data: bytes) -> Self:
        scope_id, ends, one_time, since, tags = unframe(data)
        if scope_id.decode() not in SCOPES or one_time not in (b"0", b"1"):
            raise ValueError("unknown scope or kind")
        return cls(
            scope_id.decode(), whole_number(ends), one_time == b"1", whole_number(since), split_tags(tags)
        )


class Consent(NamedTuple):
    owner_id: str
    grant_id: str
    agent_id: str
    agent_keys: PublicKeys
    issued_ms: int
    terms: tuple[Term, ...]

    def encode(self) -> bytes:
        keys = self.agent_keys
        head = (self.owner_id, self.grant_id, self.agent_id, keys.box, keys.sign, self.issued_ms)
        return labelled("consent", *head, *(term.encode() for term in self.terms))

    @classmethod
    def verified(cls, statement: bytes, signature: bytes, owner: PublicKeys) -> Self:
        owner.verify(statement, signature, "consent")
        try:
            owner_id, grant_id, agent_id, box, sign, issued, *terms = unlabelled("consent", statement)
            return cls(
                owner_id.decode(),
                grant_id.decode(),
                agent_id.decode(),
                PublicKeys(box, sign),
                whole_number(issued),
                tuple(map(Term.decode, terms)),
            )
        except ValueError:
            raise forged("consent") from None

    @property
    def digest(self) -> bytes:
        return digest(self.encode())

    def term(self, scope_id: str) -> Term:
        for term in self.terms:
            if term.scope_id == scope_id:
                return term
        raise forged("consent")

    def covers(self, term: Term, header: Header, now_ms: int) -> bool:
        """Whether the owner's client may hand this item's key to the agent, by that client's own clock."""
        scope = SCOPES[term.scope_id]
        if term.ends_ms != NEVER and now_ms >= term.ends_ms:
            return False
        if header.owner_id != self.owner_id or header.collection != scope.collection:
            return False
        if header.time_ms < term.since_ms or (term.one_time and header.time_ms > self.issued_ms):
            return False
        if scope.collection == CONVERSATIONS and header.role not in DISCLOSED_ROLES:
            return False
        if scope.own_sessions_only and header.agent_id != self.agent_id:
            return False
        return not term.tags or any(tag in term.tags for tag in header.tags)


class ScopeKeys(NamedTuple):
    """What an agent holds for one scope: the key of its wraps, and the means to filter by tag."""

    scope_key: bytes
    tag_key: bytes
    """Empty if the scope was narrowed; then `named_tags` has the only tags that the agent may know."""
    named_tags: dict[str, bytes]

    @classmethod
    def of(cls, vault: VaultKey, consent: Consent, scope_id: str, tag_names: Iterable[str] = ()) -> Self:
        tag_key = vault.tag_key(SCOPES[scope_id].collection or "")
        named = {fold_tag(name): blind_tag(tag_key, name) for name in tag_names}
        return cls(vault.scope_key(consent.digest, scope_id), b"" if named else tag_key, named)

    def box(self, pair_key: bytes, grant_id: str, scope_id: str) -> bytes:
        tags = (frame(name, blind) for name, blind in self.named_tags.items())
        return seal(pair_key, frame(self.scope_key, self.tag_key, *tags), "scope-box", grant_id, scope_id)

    @classmethod
    def unbox(cls, pair_key: bytes, grant_id: str, scope_id: str, box: bytes) -> Self:
        scope_key, tag_key, *tags = unframe(unseal(pair_key, box, "scope-box", grant_id, scope_id))
        return cls(scope_key, tag_key, {name.decode(): blind for name, blind in map(unframe, tags)})

    def blind(self, tag: str) -> bytes:
        if self.tag_key:
            return blind_tag(self.tag_key, tag)
        if fold_tag(tag) not in self.named_tags:
            allowed = ", ".join(sorted(self.named_tags))
            raise HasheeError("SCOPE_NOT_GRANTED", f"This scope can be filtered only by its tags: {allowed}.")
        return self.named_tags[fold_tag(tag)]


def wrap_if_covered(
    vault: VaultKey, consent: Consent, term: Term, scope_key: bytes, encoded_header: bytes, now_ms: int
) -> bytes | None:
    """The envelope that gives the agent this revision's key, or None if the consent does not reach it."""
    header = Header.decode(encoded_header)
    if not consent.covers(term, header, now_ms):
        return None
    key = revision_key(container_key(vault, header), header.item_id, encoded_header)
    return seal(scope_key, key, "wrap")


def unwrap(scope_key: bytes, envelope: bytes) -> bytes:
    return unseal(scope_key, envelope, "wrap")
