"""Runs a WSGI application under ASGI, with one hop to a thread for each request.

The body is read here, on the event loop, so that a slow or oversized upload holds no thread.
"""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import Any

from a2wsgi.wsgi import build_environ
from django.core.handlers.wsgi import WSGIHandler

from hashee_sdk import limits

BODY_IN_MEMORY = limits.MIB


class Bridge:
    def __init__(self, threads: int) -> None:
        self._django = WSGIHandler()
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="django")

    async def answer(self, scope: Any, receive: Any, send: Any) -> bytes | None:
        """Send the answer but for its last bytes, which are given back. None if the client has gone."""
        # Nobody has been authenticated yet, so memory must not grow with what they send.
        with SpooledTemporaryFile(BODY_IN_MEMORY) as body:
            return await self._answer(scope, receive, send, body)

    async def _answer(self, scope: Any, receive: Any, send: Any, body: Any) -> bytes | None:
        environ: Any = build_environ(scope, body)
        length = int(environ.get("CONTENT_LENGTH") or 0)
        more = bool(length) or "HTTP_TRANSFER_ENCODING" in environ
        # Past the limit nothing more is read: Django refuses the request by its length alone.
        while more and length <= limits.REQUEST_BYTES:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body.write(message.get("body", b""))
            length, more = max(length, body.tell()), message.get("more_body", False)
        body.seek(0)
        environ["CONTENT_LENGTH"] = str(length)

        loop = asyncio.get_running_loop()
        start, content = await loop.run_in_executor(self._threads, self._run, environ, loop, send)
        if start:
            await send(start)
        return content

    def _run(
        self, environ: Any, loop: asyncio.AbstractEventLoop, send: Any
    ) -> tuple[dict[str, Any] | None, bytes]:
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: Iterable[tuple[str, str]], *unused: Any) -> Any:
            start["status"] = int(status[:3])
            start["headers"] = [
                (name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers
            ]

        async def send_now(message: dict[str, Any]) -> None:
            await send(message)

        response: Any = self._django(environ, start_response)
        try:
            if not response.streaming:
                return start, response.content
            # A stream stays on this thread, since it may be reading from this thread's database connection.
            asyncio.run_coroutine_threadsafe(send_now(start), loop).result()
            for chunk in response:
                message = {"type": "http.response.body", "body": chunk, "more_body": True}
                asyncio.run_coroutine_threadsafe(send_now(message), loop).result()
            return None, b""
        finally:
            response.close()
