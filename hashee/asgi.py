"""The application that Granian runs.

Django's WSGI handler answers everything, on a few threads: its ASGI handler is about half as
fast. Event streams are admitted there too, and then held here, where they cost no thread.
"""

import asyncio
import signal
import threading
from typing import Any

import django
from django.apps import apps

if not apps.ready:
    django.setup()

from events.hub import Stream
from hashee import housekeeping
from hashee.bridge import Bridge
from hashee.processes import end_with_parent
from portal.streams import HANDOVER, HEARTBEAT, HEARTBEAT_S, hub

THREADS = 6
_stopping = threading.Event()


class Application:
    def __init__(self) -> None:
        self._bridge = Bridge(THREADS)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await _live(receive, send)
            return
        scope[HANDOVER] = None
        content = await self._bridge.answer(scope, receive, send)
        if scope[HANDOVER]:
            await _hold(scope[HANDOVER], receive, send)
        elif content is not None:
            await send({"type": "http.response.body", "body": content})


async def _live(receive: Any, send: Any) -> None:
    await receive()
    housekeeping.start()
    _close_streams_at_shutdown()
    end_with_parent()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await send({"type": "lifespan.shutdown.complete"})


async def _hold(stream: Stream, receive: Any, send: Any) -> None:
    loop = asyncio.get_running_loop()
    inbox: asyncio.Queue[bytes | None] = asyncio.Queue()

    async def watch_for_disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        inbox.put_nowait(None)

    stream.deliver = lambda chunk: loop.call_soon_threadsafe(inbox.put_nowait, chunk)
    watcher = loop.create_task(watch_for_disconnect())
    hub.add(stream)
    if _stopping.is_set():  # It was still being admitted when the others were closed.
        inbox.put_nowait(None)
    try:
        while True:
            heartbeat = loop.call_later(HEARTBEAT_S, inbox.put_nowait, HEARTBEAT)
            chunk = await inbox.get()
            heartbeat.cancel()
            if watcher.done():
                return
            await send({"type": "http.response.body", "body": chunk or b"", "more_body": bool(chunk)})
            if not chunk:
                return
            if chunk is not HEARTBEAT:
                hub.ready(stream)
    finally:
        hub.remove(stream)
        watcher.cancel()


def _close_streams_at_shutdown() -> None:
    """Granian waits for open responses to end, and a stream never would."""
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        granian_handler = signal.getsignal(number)

        def handler(*args: Any, then: Any = granian_handler) -> None:
            _stopping.set()
            loop.call_soon_threadsafe(hub.close_all)
            then(*args)

        signal.signal(number, handler)
