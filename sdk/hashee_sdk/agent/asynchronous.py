"""`AgentClient` for async programs. Each call runs the very same code on a worker thread."""

import functools
import inspect
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import anyio
import httpx
from anyio import to_thread

from hashee_sdk.agent.asking import next_pause
from hashee_sdk.agent.client import AgentClient, Handler, surviving
from hashee_sdk.agent.reading import AllPages
from hashee_sdk.feed import Stop
from hashee_sdk.formats.items import Json
from hashee_sdk.results import Event, Grant, Request

P = ParamSpec("P")
R = TypeVar("R")


def _awaitable(
    method: Callable[Concatenate[AgentClient, P], R],
) -> Callable[Concatenate["AsyncAgentClient", P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(self: "AsyncAgentClient", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await to_thread.run_sync(lambda: method(self.blocking, *args, **kwargs))

    return call


class AsyncAllPages:
    def __init__(self, pages: AllPages) -> None:
        self._pages = pages

    @property
    def pending(self) -> int:
        return self._pages.pending

    async def __aiter__(self) -> AsyncIterator[Json]:
        pages = self._pages.pages()
        while (page := await to_thread.run_sync(next, pages, None)) is not None:
            for item in page:
                yield item


class AsyncAgentClient:
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        key: str | None = None,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.blocking = AgentClient(url, token=token, key=key, timeout=timeout, transport=transport)
        self._handlers: list[Callable[[Event], object]] = []
        self._stop = Stop()

    request_access = _awaitable(AgentClient.request_access)
    send_artifact = _awaitable(AgentClient.send_artifact)
    request = _awaitable(AgentClient.request)
    read_user_data = _awaitable(AgentClient.read_user_data)
    grants = _awaitable(AgentClient.grants)
    grant = _awaitable(AgentClient.grant)
    release = _awaitable(AgentClient.release)
    send = _awaitable(AgentClient.send)
    append_messages = _awaitable(AgentClient.append_messages)
    conversation_with = _awaitable(AgentClient.conversation_with)
    users = _awaitable(AgentClient.users)
    trust = _awaitable(AgentClient.trust)

    def iter_user_data(self, **arguments: Any) -> AsyncAllPages:
        """Takes what `AgentClient.iter_user_data` takes; use it with `async for`."""
        return AsyncAllPages(self.blocking.iter_user_data(**arguments))

    async def wait(self, request: Request, timeout: float | None = None) -> Grant | None:
        """`request.wait()`, without holding a thread while the person decides."""
        started = time.monotonic()
        while (now := await self.request(request.id)).status == "pending":
            await anyio.sleep(next_pause(started, timeout))
        return await self.grant(now.grant_id) if now.grant_id else None

    async def events(self, *, idle_timeout: float | None = None) -> AsyncIterator[Event]:
        stop = self._stop = Stop()
        feed, own_thread = self.blocking.feed, anyio.CapacityLimiter(1)
        following = feed.follow(idle_timeout, stop)
        try:
            while event := await to_thread.run_sync(
                next, following, None, abandon_on_cancel=True, limiter=own_thread
            ):
                feed.handed_over = event.id
                yield event
        finally:
            stop()

    def add_event_handler(self, handler: Handler) -> Handler:
        """The handler may be a coroutine function."""
        self._handlers.append(handler)
        return handler

    async def run(self, *, idle_timeout: float | None = None) -> None:
        async for event in self.events(idle_timeout=idle_timeout):
            for handler in self._handlers:
                with surviving(event):
                    if inspect.isawaitable(result := handler(event)):
                        await result

    def stop(self) -> None:
        self._stop()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: Any) -> None:
        self.stop()
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(self.blocking.__exit__, *exception)
