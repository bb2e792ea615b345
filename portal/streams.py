"""`/v1/events`. The view admits the caller; whichever server runs it then holds the connection."""

import queue
from collections.abc import Iterator

from django.db import connection
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from rest_framework.request import Request

from accounts.authentication import still_valid
from core.api import AGENTS, PEOPLE_AND_AGENTS, ApiView, validated
from core.envelope import ok
from core.fields import CountField, Shape
from core.schema import describe
from events import services
from events.hub import Hub, Stream

HEARTBEAT = b": \n\n"
HEARTBEAT_S = 15
HANDOVER = "hashee.stream"
"""A key of the ASGI scope. Where it is present, `hashee.asgi` takes the stream over, and no thread is held."""

hub = Hub(still_valid)


class StreamQuery(Shape):
    after = CountField(default=0)


class Acknowledgement(Shape):
    through = CountField()


class EventsView(ApiView):
    audience = PEOPLE_AND_AGENTS

    @describe(
        query=StreamQuery,
        headers={"Last-Event-ID": "The id of the last event that arrived."},
        produces="text/event-stream",
    )
    def get(self, request: Request) -> HttpResponseBase:
        """Server-sent events: those waiting after `Last-Event-ID` (or `after`), then each new one."""
        last_seen = request.headers.get("Last-Event-ID")
        after = validated(StreamQuery, {"after": last_seen}) if last_seen else self.query(StreamQuery)
        stream = Stream(self.actor.id, self.actor.credential, after["after"])
        scope = request.META.get("asgi.scope", {})
        if HANDOVER in scope:
            scope[HANDOVER] = stream
        chunks = iter([HEARTBEAT]) if HANDOVER in scope else _on_this_thread(stream)
        return StreamingHttpResponse(
            chunks, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
        )


class AcknowledgeView(ApiView):
    audience = AGENTS

    @describe(body=Acknowledgement)
    def post(self, request: Request) -> HttpResponse:
        """Drop the events up to and including this id."""
        services.acknowledge(actor=self.actor, **self.body(Acknowledgement))
        return ok(None)


def _on_this_thread(stream: Stream) -> Iterator[bytes]:
    """For `runserver`, and any other plain WSGI server."""
    inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    stream.deliver = inbox.put
    connection.close()
    hub.add(stream)
    try:
        chunk: bytes | None = HEARTBEAT
        while chunk:
            yield chunk
            if chunk is not HEARTBEAT:
                hub.ready(stream)
            try:
                chunk = inbox.get(timeout=HEARTBEAT_S)
            except queue.Empty:
                chunk = HEARTBEAT
    finally:
        hub.remove(stream)
