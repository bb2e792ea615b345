from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from conversations.lending import Opened
from conversations.selectors import own_session
from core.actors import Actor
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.keys import share_token
from shares.keys import Token
from shares.models import PUBLIC_LINKS, Setting, Share


def share_not_found() -> HasheeError:
    """One answer for every reason, so that it tells nothing about the link, its session or its owner."""
    return HasheeError("SHARE_NOT_FOUND", "This link does not exist, or has ended.")


def public_links_enabled() -> bool:
    return Setting.objects.filter(key=PUBLIC_LINKS, enabled=True).exists()


def live_links(actor: Actor, now: datetime) -> QuerySet[Share]:
    """A person's links that are neither revoked nor expired, the newest first."""
    unexpired = Q(expires_at=None) | Q(expires_at__gt=now)
    shares = Share.objects.filter(unexpired, session__owner_id=actor.id, revoked_at=None)
    return shares.select_related("session__agent").order_by("-created_at")


def live_link(actor: Actor, session_id: UUID) -> Share | None:
    own_session(actor, session_id)
    return live_links(actor, timezone.now()).filter(session_id=session_id).first()


def token_of(share: Share, opened: Opened) -> Token:
    if share.salt is None:
        raise share_not_found()
    return Token(share_token(opened.content_key, bytes(share.salt)))
