"""Changes to links. Each locks the owner and then the share, and commits with its audit row."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple
from uuid import UUID, uuid4

import orjson
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.locks import Change, changing
from audit.services import record
from conversations import lending
from conversations import selectors as sessions
from conversations.lending import Opened
from core import sql
from core.actors import SYSTEM, Actor
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import DISCLOSED_ROLES
from hashee_sdk.masking import MASK
from shares import selectors
from shares.keys import BLOCK, SALT_BYTES, Keyring
from shares.models import PUBLIC_LINKS, KeyBlock, Setting, Share
from vault.selectors import last_change

OBJECT_TYPE = "session.share"


def create_link(*, actor: Actor, opened: Opened, public_days: int | None = None) -> Share:
    """The session's live link, made if there is none. With `public_days` it needs no login, and expires."""
    session_id = opened.session.id
    if public_days and not selectors.public_links_enabled():
        raise HasheeError("PUBLIC_LINKS_DISABLED", f"An admin has to turn on {PUBLIC_LINKS} first.")
    if share := selectors.live_link(actor, session_id):
        return _of_kind(share, public=bool(public_days))
    counted = _count_ahead(opened)
    with changing(actor.id) as change:
        if share := selectors.live_link(actor, session_id):
            return _of_kind(share, public=bool(public_days))
        _end(SYSTEM, _unrevoked(session_id=session_id), change.now, reason="expired")
        share = Share(id=uuid4(), session_id=session_id, salt=os.urandom(SALT_BYTES), created_at=change.now)
        share.expires_at = change.now + timedelta(days=public_days) if public_days else None
        token = selectors.token_of(share, opened)
        share.digest, share.prefix = token.digest, token.text[:8]
        _cover(share, opened, counted)
        _record(actor, "CREATE", share, session_id=session_id, expires_at=share.expires_at)
        return share


def refresh_link(*, actor: Actor, opened: Opened) -> Share:
    """Let the link show the session as it is now. The watermark falls if the last messages were deleted."""
    counted = _count_ahead(opened, selectors.live_link(actor, opened.session.id))
    with changing(actor.id):
        share = _unrevoked(session_id=opened.session.id, session__owner_id=actor.id).first()
        if not share or (share.expires_at and share.expires_at <= timezone.now()):
            raise selectors.share_not_found()
        _cover(share, opened, counted, share.watermark if _is_still_covered(share) else 0)
        _record(actor, "UPDATE", share)
        return share


def revoke_link(*, actor: Actor, session_id: UUID) -> None:
    """It needs no key, and repeating it does no harm."""
    with changing(actor.id) as change:
        end_links(change, actor, [sessions.own_session(actor, session_id).id])


def end_links(change: Change, actor: Actor, session_ids: Sequence[UUID] | None = None) -> None:
    """Revoke the owner's links to these sessions, or to all."""
    shares = _unrevoked(session__owner=change.owner)
    _end(actor, shares if session_ids is None else shares.filter(session_id__in=session_ids), change.now)


def purge_expired() -> None:
    """Destroy the keys of expired links. No view waits for this: each reads the clock itself."""
    due = Share.objects.filter(revoked_at=None, expires_at__lte=timezone.now())
    for share_id, owner_id in due.values_list("id", "session__owner_id")[: limits.BATCH_ITEMS]:
        with changing(owner_id) as change:
            _end(SYSTEM, _unrevoked(id=share_id), change.now, reason="expired")


def set_public_links(*, actor: Actor, enabled: bool) -> None:
    """While it is off no public link is made, and those that exist do not open."""
    if not actor.is_admin:
        raise HasheeError("FORBIDDEN", "Only an admin can change this.")
    with transaction.atomic():
        Setting.objects.get_or_create(key=PUBLIC_LINKS)
        if Setting.objects.filter(key=PUBLIC_LINKS, enabled=not enabled).update(enabled=enabled):
            record(actor, "UPDATE", "setting", PUBLIC_LINKS, enabled=enabled)


def _unrevoked(**where: object) -> QuerySet[Share]:
    """Locked, so that a view in progress commits first and none starts on what is being changed."""
    shares = Share.objects.filter(revoked_at=None, **where).select_related("session")
    return shares.select_for_update(of=["self"]).order_by("id")


def _of_kind(share: Share, *, public: bool) -> Share:
    if share.is_public != public:
        kind = "public link" if share.is_public else "link that needs a login"
        raise HasheeError("SHARE_MODE_CONFLICT", f"This session already has a {kind}. Revoke it first.")
    return share


class _Counted(NamedTuple):
    """How many secrets are masked in the title, and in the messages up to one."""

    masked: int
    through: int
    as_of: int
    """The owner's change number from before the counting."""


def _count_ahead(opened: Opened, share: Share | None = None) -> _Counted:
    """It opens every message that `share` has not counted, so it is done before any lock is taken."""
    as_of = last_change(opened.session.owner_id)
    if share and _is_still_covered(share):
        return _count_on(opened, _Counted(share.masked_secrets, share.watermark, as_of))
    return _count_on(opened, _Counted(opened.title.text.count(MASK), 0, as_of))


def _count_on(opened: Opened, start: _Counted) -> _Counted:
    count, after, as_of = start
    for message in lending.walk(opened, after):
        count += orjson.dumps(message).count(MASK.encode())
        after = message["id"]
    return _Counted(count, after, as_of)


def _is_still_covered(share: Share) -> bool:
    """Whether nothing that the link has counted and keyed was edited or deleted since."""
    return sessions.is_unchanged(
        share.session_id,
        through=share.watermark,
        since_change=share.covered_change,
        count=share.covered_count,
    )


def _cover(share: Share, opened: Opened, counted: _Counted, keyed_through: int = 0) -> None:
    """Move the watermark to the last message, and seal the keys up to it."""
    session_id, first_block = opened.session.id, keyed_through // BLOCK
    keyring = Keyring(selectors.token_of(share, opened), share.id)
    messages = sessions.messages_of(session_id)
    shown = messages.filter(role__in=DISCLOSED_ROLES, position__gte=first_block * BLOCK)
    uids = shown.values_list("position", "uid")
    blocks = keyring.seal_blocks({position: opened.slot_key(uid) for position, uid in uids if position})
    share.watermark = sessions.watermark(session_id)
    # What was changed during the count may have been missed. The next refresh then starts over.
    undisturbed = last_change(opened.session.owner_id) == counted.as_of
    share.covered_change, share.covered_count = counted.as_of if undisturbed else 0, messages.count()
    share.title_key = keyring.seal_title(opened.slot_key(session_id))
    share.masked_secrets = _count_on(opened, counted).masked
    share.save()
    KeyBlock.objects.filter(share=share, number__gte=first_block).delete()
    for at in range(0, len(blocks), limits.BATCH_ITEMS):
        rows = [(share.id, *block) for block in blocks[at : at + limits.BATCH_ITEMS]]
        sql.insert_many("INSERT INTO shares_keyblock (share_id, number, sealed)", rows)


def _end(actor: Actor, shares: QuerySet[Share], now: datetime, **why: str) -> None:
    for share in shares:
        KeyBlock.objects.filter(share=share).delete()
        share.digest = share.salt = share.title_key = None
        share.revoked_at = now
        share.save()
        _record(actor, "DELETE", share, **why)


def _record(
    actor: Actor, action: Literal["CREATE", "UPDATE", "DELETE"], share: Share, **details: object
) -> None:
    facts = {name: value for name, value in details.items() if value is not None}
    record(
        actor, action, OBJECT_TYPE, share, user_id=share.session.owner_id, watermark=share.watermark, **facts
    )
