from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from core.actors import Actor
from events.models import Event, Mailbox, Notification
from events.services import KEPT_FOR


def waiting(recipient_id: UUID) -> QuerySet[Event]:
    """Events that are neither acknowledged nor too old, whether or not housekeeping has run."""
    return Event.objects.filter(recipient_id=recipient_id, created_at__gt=timezone.now() - KEPT_FOR)


def last_number(actor: Actor) -> int:
    """A page passes this as `?after=`, to hear of all that has happened since it was drawn."""
    return Mailbox.objects.filter(recipient_id=actor.id).values_list("last_number", flat=True).first() or 0


def notifications(actor: Actor) -> QuerySet[Notification]:
    return Notification.objects.filter(user_id=actor.id).order_by("-id")


def unread_count(user_id: UUID) -> int:
    return Notification.objects.filter(user_id=user_id, read_at=None).count()


def notification_summary(user_id: UUID) -> dict[str, Any]:
    """What `notification:read` serves. It names no other agent."""
    recent = Notification.objects.filter(user_id=user_id).order_by("-id")[:20]
    return {
        "unread_count": unread_count(user_id),
        "recent": [{"type": n.type, "created_at": n.created_at, "read": bool(n.read_at)} for n in recent],
    }
