"""Follows `/v1/events`: reconnects with back-off, and resumes with no event lost or out of order."""

import logging
import random
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress

import httpx
import orjson

from hashee_sdk.errors import HasheeError
from hashee_sdk.results import Event
from hashee_sdk.transport import Api, refusal_in

logger = logging.getLogger("hashee_sdk")

_SILENCE_S = 45
"""Three missed heartbeats."""
_SHORTEST_WAIT_S = 0.25
_FIRST_PAUSE_S = 0.1
_LONGEST_PAUSE_S = 15


class Stop:
    """Ends a `follow` from another thread, even while it waits on the network."""

    def __init__(self) -> None:
        self.flag = threading.Event()
        self.socket: socket.socket | None = None

    def __call__(self) -> None:
        self.flag.set()
        with suppress(OSError):
            if self.socket:
                self.socket.shutdown(socket.SHUT_RDWR)


class Feed:
    def __init__(
        self,
        api: Api,
        *,
        acknowledges: bool = False,
        expand: Callable[[Event], Iterator[Event]] = lambda e: iter([e]),
    ) -> None:
        """`expand` turns an event as it was sent into what the caller is given."""
        self._api = api
        self._acknowledges = acknowledges
        self._expand = expand
        self._acknowledged = 0
        self.handed_over = 0
        """The last event that reached the caller. It is acknowledged once the caller comes back for more."""

    def events(self, idle_timeout: float | None, stop: Stop | None = None) -> Iterator[Event]:
        for event in self.follow(idle_timeout, stop or Stop()):
            self.handed_over = event.id
            yield event

    def follow(self, idle_timeout: float | None, stop: Stop) -> Generator[Event, None, None]:
        """The caller sets `handed_over`, since only it knows that an event has arrived."""
        patience = float("inf") if idle_timeout is None else max(idle_timeout, _SHORTEST_WAIT_S)
        deadline, pause = time.monotonic() + patience, _FIRST_PAUSE_S
        while not stop.flag.is_set() and (left := deadline - time.monotonic()) > 0:
            try:
                self.acknowledge()
                for sent in self._listen(min(left, _SILENCE_S), stop):
                    pause = _FIRST_PAUSE_S
                    if sent:
                        yield from self._expand(sent)
                        self.handed_over = sent.id
                        self.acknowledge()
                        deadline = time.monotonic() + patience
                    elif time.monotonic() > deadline:
                        return
            except httpx.ReadTimeout:
                continue
            except (httpx.TransportError, HasheeError) as error:
                if isinstance(error, HasheeError) and error.status < 500 and error.code != "RATE_LIMITED":
                    raise
                if not stop.flag.is_set():
                    logger.warning("The event stream broke, and will be reopened: %s", error)
                pause = min(pause * 2, _LONGEST_PAUSE_S)
            stop.flag.wait(min(pause * random.uniform(0.5, 1), max(deadline - time.monotonic(), 0)))  # noqa: S311

    def acknowledge(self) -> None:
        if self._acknowledges and (through := self.handed_over) > self._acknowledged:
            self._api.call("POST", "/v1/events/ack", {"through": through}, repeatable=False)
            self._acknowledged = through

    def _listen(self, wait_s: float, stop: Stop) -> Iterator[Event | None]:
        """Events from one connection, and None for each heartbeat."""
        headers = {"Last-Event-ID": str(self.handed_over), "Accept": "text/event-stream"}
        timeout = httpx.Timeout(10, read=wait_s)
        with self._api.http.stream("GET", "/v1/events", headers=headers, timeout=timeout) as response:
            if not response.is_success:
                response.read()
                raise refusal_in(response)
            stop.socket = response.extensions["network_stream"].get_extra_info("socket")
            rest = b""
            # Split as bytes: text would also be split at the Unicode line breaks that a payload may hold.
            for chunk in response.iter_bytes():
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    if stop.flag.is_set():
                        return
                    if line.startswith((b"data:", b":")):
                        yield Event.parse(orjson.loads(line[5:])) if line[:1] == b"d" else None
