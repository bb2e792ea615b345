"""The base of every API view. Views only translate: rules live in services and selectors."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import IO, Any, ClassVar

import orjson
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.permissions import BasePermission
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from core import envelope, ratelimit
from core.actors import ANONYMOUS, Actor
from core.refusals import TOO_LARGE
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError

PEOPLE = frozenset({"user"})
AGENTS = frozenset({"agent"})
PEOPLE_AND_AGENTS = PEOPLE | AGENTS
EVERYONE = PEOPLE_AND_AGENTS | {"anonymous"}


class JsonParser(BaseParser):
    media_type = "*/*"  # `curl -d` says "form", and means JSON.

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        assert parser_context  # noqa: S101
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


class ForAudience(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        if not isinstance(view, ApiView):
            return False
        ratelimit.spend(request, view.actor)
        audience = view.audiences.get(request.method or "", view.audience)
        if view.actor.kind in audience:
            return True
        if view.actor is ANONYMOUS:
            raise exceptions.NotAuthenticated
        raise HasheeError("FORBIDDEN", f"This route is for {'people' if 'user' in audience else 'agents'}.")


class ApiView(APIView):
    audience: ClassVar[frozenset[str]] = PEOPLE
    audiences: ClassVar[Mapping[str, frozenset[str]]] = {}
    """Overrides `audience` for single methods."""

    @property
    def actor(self) -> Actor:
        user: object = self.request.user
        return user if isinstance(user, Actor) else ANONYMOUS

    def body(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        return _validated(shape, self.request.data)

    def query(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        return _validated(shape, self.request.query_params)


def _validated(shape: type[Serializer[Any]], data: object) -> dict[str, Any]:
    values: dict[str, Any] = _instance(shape).run_validation(data)
    return values


@cache
def _instance(shape: type[Serializer[Any]]) -> Serializer[Any]:
    """Building a serializer copies all its fields, which costs more than validating with it."""
    return shape()
