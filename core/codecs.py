"""DRF speaks JSON only, through orjson."""

from collections.abc import Iterable
from typing import IO, Any

import orjson
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from core import envelope
from core.refusals import TOO_LARGE
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError


class JsonParser(BaseParser):
    media_type = "*/*"  # `curl -d` says "form", and means JSON.

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        if int(parser_context["request"].META.get("CONTENT_LENGTH") or 0) > limits.REQUEST_BYTES:
            raise HasheeError("PAYLOAD_TOO_LARGE", TOO_LARGE)
        try:
            return orjson.loads(stream.read())
        except orjson.JSONDecodeError as error:
            raise HasheeError("INVALID_REQUEST", f"body: This is not JSON: {error}.") from None


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None
    ) -> bytes:
        return envelope.encode(data)


class AlwaysJson(DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return next(iter(renderers)), JsonRenderer.media_type
