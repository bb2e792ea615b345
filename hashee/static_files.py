"""Serves what `web/build.mjs` has bundled. Each file is named by its content, so browsers keep it for good."""

import json
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware

from core.middleware import CONTENT_SECURITY_POLICY

MANIFEST = Path(__file__).with_name("static") / "manifest.json"


def bundled() -> dict[str, str]:
    """The name that each file has in this build. It is read as often as WhiteNoise lists the files."""
    if settings.WHITENOISE_AUTOREFRESH:
        _manifest.cache_clear()
    return _manifest()


@cache
def _manifest() -> dict[str, str]:
    return json.loads(MANIFEST.read_bytes()) if MANIFEST.exists() else {}


class Storage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return _address(bundled().get(name or "", name))


@lru_cache(256)
def _address(name: str | None) -> str:
    """Quoting and joining an address costs more than rendering the tag around it."""
    return StaticFilesStorage().url(name)


class Middleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    def immutable_file_test(self, path: str, url: str) -> bool:
        return url.removeprefix(self.static_prefix) in bundled().values()

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        """In one piece: a stream would cross from its thread to the event loop for every 4 KiB."""
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(found.file or (), status=int(found.status))
        del response["Content-Type"]
        for name, value in found.headers:
            response[name] = value
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY  # A worker obeys its own file's.
        return response
