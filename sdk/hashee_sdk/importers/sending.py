"""Gathers sealed records and sessions into requests, and sends those in order."""

from concurrent.futures import Future, ThreadPoolExecutor

from hashee_sdk import limits
from hashee_sdk.formats.items import Json
from hashee_sdk.transport import Api

_SESSIONS = "/v1/import/sessions"


class Sender:
    def __init__(self, api: Api, *, background: bool) -> None:
        """With `background`, the next request is sealed while the server works on the last."""
        self._api = api
        self._pool = ThreadPoolExecutor(1) if background else None
        self._in_flight: Future[object] | None = None
        self._path = ""
        self._entries: list[Json] = []
        self._items = self._bytes = 0

    def record(self, collection: str, item: Json) -> None:
        self._make_room(f"/v1/items/{collection}", item)
        self._entries.append(item)

    def session(self, first: Json, messages: list[Json], digest: str) -> None:
        """`first` has the session's id and what comes before its messages. The digest goes last of all."""
        self._make_room(_SESSIONS, first.get("title"))
        step: Json = first | {"messages": []}
        self._entries.append(step)
        for message in messages:
            if self._make_room(_SESSIONS, message):
                self._entries.append(step := {"id": first["id"], "messages": []})
            step["messages"].append(message)
        step["digest"] = digest

    def drain(self) -> None:
        """Return once the server has everything."""
        self._send()
        self._wait()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()

    def _make_room(self, path: str, item: Json | None) -> bool:
        size = len(item["body"]) + len(item.get("private", "")) if item else 0
        full = (
            path != self._path or self._items == limits.BATCH_ITEMS or self._bytes + size > limits.BATCH_BYTES
        )
        if full:
            self._send()
        self._path, self._items, self._bytes = path, self._items + 1, self._bytes + size
        return full

    def _send(self) -> None:
        entries, self._entries = self._entries, []
        self._items = self._bytes = 0
        if not entries:
            return
        request = "POST", self._path, {"sessions" if self._path == _SESSIONS else "items": entries}
        self._wait()
        if self._pool:
            self._in_flight = self._pool.submit(self._api.call, *request)
        else:
            self._api.call(*request)

    def _wait(self) -> None:
        in_flight, self._in_flight = self._in_flight, None
        if in_flight:
            in_flight.result()
