"""Events are rows in the transaction of their cause."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

import orjson
from django.db import transaction
from django.utils import timezone

from core import envelope, sql
from events.models import Event, Notification

_outbox: ContextVar[list[Event]] = ContextVar("outbox")
_ADVANCE = sql.Prepared("""
    INSERT INTO events_mailbox (recipient_id, last_number) VALUES (%s, %s)
    ON CONFLICT (recipient_id) DO UPDATE SET last_number = events_mailbox.last_number + excluded.last_number
    RETURNING last_number
""")


@contextmanager
def atomic() -> Iterator[None]:
    """A transaction that may `emit`.

    Events are numbered last, and by recipient, so that no two transactions can wait for each
    other's counters, or hold a counter while they wait for a grant.
    """
    outer, events = _outbox.get(None), list[Event]()
    token = _outbox.set(events)
    try:
        with transaction.atomic():
            yield
            if outer is None:
                _write(events)
            else:
                outer += events
    finally:
        _outbox.reset(token)


def emit(recipient_id: UUID, kind: str, sender_id: UUID, /, **payload: object) -> Event:
    plain = orjson.loads(envelope.encode(payload))
    event = Event(
        recipient_id=recipient_id, type=kind, sender_id=sender_id, payload=plain, created_at=timezone.now()
    )
    _outbox.get().append(event)
    return event


def notify(user_id: UUID, kind: str, sender_id: UUID, /, **payload: object) -> None:
    """Emit to a person, and keep it for their notifications page."""
    event = emit(user_id, kind, sender_id, **payload)
    Notification.objects.create(
        user_id=user_id, type=kind, sender_id=sender_id, payload=event.payload, created_at=event.created_at
    )


def _write(events: list[Event]) -> None:
    if not events:
        return
    by_recipient = defaultdict(list)
    for event in events:
        by_recipient[event.recipient_id].append(event)
    for recipient_id, batch in sorted(by_recipient.items()):
        [(last,)] = sql.rows(_ADVANCE, recipient_id, len(batch))
        for number, event in enumerate(batch, last - len(batch) + 1):
            event.number = number
    Event.objects.bulk_create(events)
