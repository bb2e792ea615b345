"""The logged view: the only way in which a link gets at a session."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit.services import recording
from conversations import lending, rounds
from core import sql
from core.actors import ANONYMOUS, Actor
from shares.keys import BLOCK, Keyring, Token
from shares.models import PUBLIC_LINKS, audit_name
from shares.selectors import share_not_found
from shares.services import OBJECT_TYPE

# It locks the row. One that had to wait for a revoke finds the digest gone; a refusal rolls the count back.
_LOCK = sql.Prepared("""
    UPDATE shares_share SET view_count = view_count + %s, last_viewed_at = COALESCE(%s, last_viewed_at)
    WHERE digest = %s
    RETURNING id, session_id, prefix, watermark, title_key, view_count, created_at, expires_at
""")
# A statement of its own, after the lock: one that had waited for it would see these as they were before.
_FACTS = sql.Prepared("""
    SELECT s.owner_id, u.is_active, COALESCE(NULLIF(u.display_name, ''), u.username),
        (SELECT name FROM accounts_agent WHERE id = s.agent_id), s.created_at, s.parent_id IS NOT NULL,
        t.header, t.body, (SELECT enabled FROM shares_setting WHERE key = %s)
    FROM shares_share l, conversations_session s, accounts_user u, vault_item t
    WHERE l.digest = %s AND s.id = l.session_id AND u.id = s.owner_id
        AND t.session_id = s.id AND t.position = 0
""")
_BLOCKS = sql.Prepared(
    "SELECT number, sealed FROM shares_keyblock WHERE share_id = %s AND number BETWEEN %s AND %s"
)


@dataclass(frozen=True, slots=True)
class Query:
    rounds: int = rounds.DEFAULT_ROUNDS
    before_id: int | None = None
    after_id: int | None = None
    """Reads forward instead. 0 is the start."""

    @property
    def is_first_page(self) -> bool:
        return self.before_id is None and self.after_id is None


class View(NamedTuple):
    payload: dict[str, Any]
    later_after_id: int | None
    """The cursor of the later page, if there is one."""


class _Link(NamedTuple):
    id: UUID
    session_id: UUID
    prefix: str
    watermark: int
    title_key: bytes
    view_count: int
    created_at: Any
    expires_at: datetime | None


class _Facts(NamedTuple):
    owner_id: Any
    owner_is_active: bool
    owner_name: str
    agent_name: str | None
    created_at: Any
    is_side_task: bool
    title_header: bytes
    title_body: bytes
    public_links_enabled: bool | None


def view(*, actor: Actor, token_text: str, query: Query, public_only: bool = False) -> View:
    """The audit row has committed by the time that anything is decrypted."""
    if not (token := Token.parse(token_text)):
        raise share_not_found()
    with transaction.atomic():
        link, facts = _admit(token, counts=query.is_first_page, public_only=public_only or actor is ANONYMOUS)
        page = _page(link, query)
        name, shown = audit_name(link.prefix, link.id), {"first": page.first, "last": page.last}
        rows, blocks, _ = sql.together(
            page.statement(),
            (_BLOCKS, link.id, page.first // BLOCK, page.last // BLOCK),
            recording(actor, "READ", OBJECT_TYPE, name, sql.as_uuid(facts.owner_id), shown),
            commit=True,
        )

    keyring = Keyring(token, link.id)
    slots = keyring.open_blocks(blocks, (row[0] for row in rows))
    title = lending.open_title(keyring.open_title(link.title_key), facts.title_header, facts.title_body)
    payload = {
        "session": {
            "id": link.session_id,
            "title": title.text,
            "agentName": title.agent_name(facts.agent_name),
            "createdAt": sql.as_time(facts.created_at),
            "sessionType": "SIDE_TASK" if facts.is_side_task else "NORMAL",
        },
        "share": {
            "createdAt": sql.as_time(link.created_at),
            "expiresAt": link.expires_at,
            "viewCount": link.view_count,
            "sharedBy": facts.owner_name,
        },
        "messages": [
            lending.open_message(slots[each.id], each)
            for each in map(rounds.Message._make, rows)
            if each.id in slots
        ],
        "hasMore": page.next_before_id is not None,
        "nextBeforeMessageId": page.next_before_id,
    }
    return View(payload, page.last if page.last < link.watermark else None)


def _admit(token: Token, *, counts: bool, public_only: bool) -> tuple[_Link, _Facts]:
    digest, viewed_at = token.digest, timezone.now() if counts else None
    locked, found = sql.together((_LOCK, int(counts), viewed_at, digest), (_FACTS, PUBLIC_LINKS, digest))
    if not locked:
        raise share_not_found()
    [row] = locked
    expires_at = sql.as_time(row[-1])
    link = _Link._make((*map(sql.as_uuid, row[:2]), *row[2:-1], expires_at))
    facts = _Facts._make(found[0])
    is_open = facts.public_links_enabled and timezone.now() < expires_at if expires_at else not public_only
    if not (is_open and facts.owner_is_active):
        raise share_not_found()
    return link, facts


def _page(link: _Link, query: Query) -> rounds.Span:
    if query.after_id is not None:
        return rounds.page_after(
            link.session_id, rounds=query.rounds, after_id=query.after_id, watermark=link.watermark
        )
    return rounds.page(
        link.session_id, rounds=query.rounds, before_id=query.before_id, watermark=link.watermark
    )
