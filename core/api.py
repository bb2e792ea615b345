"""The base of every API view. Views only translate: rules live in services and selectors."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from rest_framework import exceptions
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from core import ratelimit
from core.actors import ANONYMOUS, Actor
from hashee_sdk.errors import HasheeError

PEOPLE = frozenset({"user"})
AGENTS = frozenset({"agent"})
PEOPLE_AND_AGENTS = PEOPLE | AGENTS
EVERYONE = PEOPLE_AND_AGENTS | {"anonymous"}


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
    permission_classes = [ForAudience]
    # No HEAD: it would spend a logged read, or a one-time scope, on an answer without a body.
    http_method_names = ["get", "post", "put", "patch", "delete"]
    audience: ClassVar[frozenset[str]] = PEOPLE
    audiences: ClassVar[Mapping[str, frozenset[str]]] = {}
    """Overrides `audience` for single methods."""

    @property
    def actor(self) -> Actor:
        user: object = self.request.user
        return user if isinstance(user, Actor) else ANONYMOUS

    def body(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        return validated(shape, self.request.data)

    def query(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        return validated(shape, self.request.query_params)


def validated(shape: type[Serializer[Any]], data: object) -> dict[str, Any]:
    values: dict[str, Any] = _instance(shape).run_validation(data)
    return values


@cache
def _instance(shape: type[Serializer[Any]]) -> Serializer[Any]:
    """Building a serializer copies all its fields, which costs more than validating with it."""
    return shape()
