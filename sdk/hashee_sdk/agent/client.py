import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Self, TypeVar

from hashee_sdk.agent.asking import AskingApi
from hashee_sdk.agent.talking import TalkingApi
from hashee_sdk.errors import HasheeError
from hashee_sdk.feed import Feed, Stop
from hashee_sdk.results import Event

logger = logging.getLogger("hashee_sdk")

Handler = TypeVar("Handler", bound=Callable[[Event], object])


@contextmanager
def surviving(event: Event) -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("A handler failed on event %d (%s)", event.id, event.type)


class AgentClient(AskingApi, TalkingApi):
    """An agent's client. Its private key never leaves it."""

    def events(self, *, idle_timeout: float | None = None) -> Iterator[Event]:
        """Each waiting event in order, then each new one, until `idle_timeout` seconds bring none.

        An event is acknowledged when you come back for the next, so one that a crash
        interrupted comes again after the restart.
        """
        self._stop = Stop()
        return self.feed.events(idle_timeout, self._stop)

    def add_event_handler(self, handler: Handler) -> Handler:
        """Have `run` call it with every event. Works as a decorator too."""
        self._handlers.append(handler)
        return handler

    def run(self, *, idle_timeout: float | None = None) -> None:
        """Hand events to the handlers until `stop`. One that raises is logged, and the rest go on."""
        for event in self.events(idle_timeout=idle_timeout):
            for handler in self._handlers:
                with surviving(event):
                    handler(event)

    def stop(self) -> None:
        """End `run` or `events`, from a handler or from another thread."""
        self._stop()

    def close(self) -> None:
        """The event in hand comes again, unless a `with` block ends cleanly and so shows it dealt with."""
        self.stop()
        self.api.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        if not error_type:
            with suppress(HasheeError):  # Then the last event comes once more.
                self.feed.acknowledge()
        self.close()

    @cached_property
    def feed(self) -> Feed:
        return Feed(self.api, acknowledges=True, expand=self._expand)

    @cached_property
    def _stop(self) -> Stop:
        return Stop()

    @cached_property
    def _handlers(self) -> list[Callable[[Event], object]]:
        return []
