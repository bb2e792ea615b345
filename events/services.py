from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from core.actors import Actor
from events.models import Event, Notification
from hashee_sdk import limits

KEPT_FOR = timedelta(days=7)


def acknowledge(*, actor: Actor, through: int) -> None:
    Event.objects.filter(recipient_id=actor.id, number__lte=through).delete()


def drop_messages(*, sender_id: UUID, recipient_id: UUID) -> None:
    Event.objects.filter(recipient_id=recipient_id, sender_id=sender_id, type="message.new").delete()


def mark_notifications_read(*, actor: Actor, through: int) -> None:
    """`through` is the newest id that the person was shown."""
    Notification.objects.filter(user_id=actor.id, read_at=None, id__lte=through).update(
        read_at=timezone.now()
    )


def mark_answered(*, user_id: UUID, request_id: UUID) -> None:
    unread = Notification.objects.filter(user_id=user_id, read_at=None)
    unread.filter(payload__request_id=str(request_id)).update(read_at=timezone.now())


def forget_user(user_id: UUID) -> None:
    Event.objects.filter(recipient_id=user_id).delete()
    Notification.objects.filter(user_id=user_id).delete()


def purge() -> None:
    old = Event.objects.filter(created_at__lte=timezone.now() - KEPT_FOR)
    while ids := list(old.values_list("id", flat=True)[: limits.BATCH_ITEMS]):
        Event.objects.filter(id__in=ids).delete()
