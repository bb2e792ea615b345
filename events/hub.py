"""One poller for each process serves all of its event streams."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import Error, connection

from core import envelope, sql
from events import selectors
from events.models import Event

logger = logging.getLogger(__name__)

POLL_S = 0.025
SWEEP_S = 1.0
_SWEPT_AT_ONCE = 250
"""So that a sweep costs the same, and delays no event for longer, however many streams there are."""
_POLLS_TO_LOOK_BACK = 8
_BATCH = 200
_NEWER = sql.Prepared("SELECT id, recipient_id, number FROM events_event WHERE id > %s")


@dataclass(eq=False, slots=True)
class Stream:
    recipient_id: UUID
    credential: str
    position: int
    """The number of the last event that it was given."""
    deliver: Callable[[bytes | None], object] = lambda _: None
    """Called on the poller's thread with the next bytes to send, or None to close."""
    busy: bool = False
    """Set on delivery, and cleared by `Hub.ready`, so that a slow reader buffers one batch at most."""


class Hub:
    def __init__(self, still_valid: Callable[[set[str]], set[str]]) -> None:
        self._still_valid = still_valid
        self._lock = threading.Lock()
        self._streams: dict[UUID, set[Stream]] = {}
        self._due: set[Stream] = set()
        self._missed: set[Stream] = set()
        self._polling = False

    def add(self, stream: Stream) -> None:
        with self._lock:
            self._streams.setdefault(stream.recipient_id, set()).add(stream)
            self._due.add(stream)
            if not self._polling:
                self._polling = True
                threading.Thread(target=self._poll, name="events", daemon=True).start()

    def ready(self, stream: Stream) -> None:
        """The stream has sent what it was given."""
        with self._lock:
            stream.busy = False
            if stream in self._missed:
                self._missed.discard(stream)
                self._due.add(stream)

    def remove(self, stream: Stream) -> None:
        with self._lock:
            self._due.discard(stream)
            self._missed.discard(stream)
            siblings = self._streams.get(stream.recipient_id, set())
            siblings.discard(stream)
            if not siblings:
                self._streams.pop(stream.recipient_id, None)

    def close_all(self) -> None:
        for stream in self.streams():
            self._close(stream)

    def streams(self) -> list[Stream]:
        with self._lock:
            return [stream for siblings in self._streams.values() for stream in siblings]

    def _poll(self) -> None:
        seen: deque[int] = deque(maxlen=_POLLS_TO_LOOK_BACK)
        swept, unswept = time.monotonic(), list[Stream]()
        while self._keep_polling():
            try:
                self._notice_new(seen)
                if time.monotonic() - swept > SWEEP_S:
                    swept = time.monotonic()
                    unswept = unswept or self.streams()
                    self._sweep(unswept[:_SWEPT_AT_ONCE])
                    del unswept[:_SWEPT_AT_ONCE]
                self._serve_due()
            except Error:
                logger.warning("Events cannot be polled", exc_info=True)
                connection.close()
                time.sleep(0.5)
                with self._lock:  # What was in hand is lost, so every stream is looked at again.
                    self._due.update(*self._streams.values())
            time.sleep(POLL_S)
        connection.close()

    def _keep_polling(self) -> bool:
        with self._lock:
            self._polling = bool(self._streams)
            return self._polling

    def _notice_new(self, seen: deque[int]) -> None:
        """A hint only: ids do not commit in order. Looking back catches most stragglers, the sweep the rest."""
        if not seen:
            seen.append(sql.rows("SELECT COALESCE(MAX(id), 0) FROM events_event")[0][0])
        rows = sql.rows(_NEWER, seen[0])
        seen.append(max(seen[-1], *(row[0] for row in rows), 0))
        self._mark(row[1:] for row in rows)

    def _sweep(self, streams: list[Stream]) -> None:
        if ids := [stream.recipient_id for stream in self._authorised(streams)]:
            latest = "SELECT recipient_id, MAX(number) FROM events_event WHERE recipient_id IN"
            self._mark(sql.rows(f"{latest} ({sql.marks(ids)}) GROUP BY recipient_id", *ids))

    def _mark(self, latest: Iterable[tuple[Any, ...]]) -> None:
        with self._lock:
            for recipient_id, number in latest:
                siblings = self._streams.get(sql.as_uuid(recipient_id), ())
                self._due.update(stream for stream in siblings if stream.position < number)

    def _serve_due(self) -> None:
        with self._lock:
            self._missed.update(stream for stream in self._due if stream.busy)
            due = [stream for stream in self._due if not stream.busy]
            self._due.clear()
        fetched = {
            stream: list(
                selectors.waiting(stream.recipient_id)
                .filter(number__gt=stream.position)
                .order_by("number")[:_BATCH]
            )
            for stream in due
        }
        # Checked after the fetch, so that no event made after a token ended can reach its holder.
        for stream in self._authorised([stream for stream, events in fetched.items() if events]):
            events = fetched[stream]
            with self._lock:
                stream.position, stream.busy = events[-1].number, True
                if len(events) == _BATCH:
                    self._missed.add(stream)
            stream.deliver(b"".join(map(_frame, events)))

    def _authorised(self, streams: list[Stream]) -> list[Stream]:
        valid = self._still_valid({stream.credential for stream in streams}) if streams else set()
        for stream in streams:
            if stream.credential not in valid:
                self._close(stream)
        return [stream for stream in streams if stream.credential in valid]

    def _close(self, stream: Stream) -> None:
        self.remove(stream)
        stream.deliver(None)


def _frame(event: Event) -> bytes:
    data = {
        "id": event.number,
        "type": event.type,
        "sender_id": event.sender_id,
        "payload": event.payload,
        "created_at": event.created_at,
    }
    return b"id: %d\ndata: %s\n\n" % (event.number, envelope.encode(data))
