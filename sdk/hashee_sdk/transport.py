"""HTTP for both clients: the envelope, time-outs and retries."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import UUID

import httpx
import orjson

from hashee_sdk import limits
from hashee_sdk._version import __version__
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Json
from hashee_sdk.formats.primitives import b64

_PAUSES_S = (0.1, 0.4, 1.5)


class Api:
    def __init__(self, url: str, token: str, timeout: float, transport: httpx.BaseTransport | None) -> None:
        self.url, token = url.strip().rstrip("/"), token.strip()
        if not re.fullmatch(r"https?://[^\s/?#]+", self.url):
            raise HasheeError(
                "INVALID_REQUEST", f"{url!r} is no server address, like https://hashee.example.org."
            )
        if not re.fullmatch(r"[!-~]+", token):
            raise HasheeError(
                "UNAUTHENTICATED", "That is no token: expected hsu_ or hsk_ and 64 hexadecimal digits."
            )
        self.waits_out_limits = False
        """Sleep through RATE_LIMITED rather than raise it, as a long import should."""
        headers = {"Authorization": f"Bearer {token}", "User-Agent": f"hashee-sdk/{__version__}"}
        # Loading the certificate store takes longer than most commands do.
        self.http = httpx.Client(
            base_url=self.url,
            headers=headers,
            timeout=timeout,
            transport=transport,
            verify=self.url.startswith("https"),
        )

    def call(self, method: str, path: str, body: object = None, **options: Any) -> Any:
        """The `data` of the answer. Bytes in `body` travel as base64."""
        return _envelope(self.request(method, path, body, **options))["data"]

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
    ) -> httpx.Response:
        """A successful answer. Unless `repeatable` is off, a brief outage is retried."""
        request = self.http.build_request(
            method,
            path,
            params={name: value for name, value in (query or {}).items() if value is not None},
            content=None if body is None else _encode(body),
            headers={"Content-Type": "application/json", **(headers or {})},
        )
        pauses = iter(_PAUSES_S if repeatable else ())
        while True:
            try:
                return self._send(request)
            except HasheeError as error:
                if error.code == "RATE_LIMITED" and self.waits_out_limits:
                    time.sleep(error.retry_after or 1)
                elif error.code == "UNAVAILABLE" and (pause := next(pauses, None)):
                    time.sleep(pause)
                else:
                    raise

    def _send(self, request: httpx.Request) -> httpx.Response:
        try:
            response = self.http.send(request)
        except httpx.TransportError as error:
            raise HasheeError("UNAVAILABLE", f"No answer from {self.url}: {error or 'timed out'}.") from None
        if not response.is_success:
            raise refusal_in(response)
        return response


def refusal_in(response: httpx.Response) -> HasheeError:
    answer, wait = _envelope(response), response.headers.get("Retry-After", "")
    retry_after = int(wait) if wait.isdecimal() else None
    return HasheeError(
        answer["code"], answer["message"], status=response.status_code, retry_after=retry_after
    )


def checked_id(value: object, name: str) -> str:
    """An id that is safe to put in a path."""
    try:
        return str(UUID(str(value)))
    except ValueError:
        raise HasheeError("INVALID_REQUEST", f"{name}: {value!r} is no id.") from None


def batches(items: Iterable[Json]) -> Iterator[list[Json]]:
    """Sealed items in their wire form, cut into requests that the server accepts."""
    batch: list[Json] = []
    total = 0
    for item in items:
        size = len(item["body"]) + len(item.get("private", ""))
        if batch and (len(batch) == limits.BATCH_ITEMS or total + size > limits.BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


def _encode(body: object) -> bytes:
    try:
        return orjson.dumps(body, default=b64)
    except TypeError as error:
        raise HasheeError("INVALID_REQUEST", f"body: It must be plain JSON: {error}.") from None


def _envelope(response: httpx.Response) -> Json:
    try:
        answer = orjson.loads(response.content)
    except orjson.JSONDecodeError:
        answer = None
    if isinstance(answer, dict) and answer.keys() >= {"code", "message", "data"}:
        return answer
    # A proxy's own page, or some other site.
    code = "PAYLOAD_TOO_LARGE" if response.status_code == 413 else "UNAVAILABLE"
    raise HasheeError(
        code, f"{response.url.netloc.decode()} answered HTTP {response.status_code}, and not as Hashee does."
    )
