"""Tells the OpenAPI description what a route takes. `hashee.openapi` reads it, on demand only."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rest_framework.serializers import Serializer

Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Description:
    body: type[Serializer[Any]] | None = None
    query: type[Serializer[Any]] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names, with what each is for."""
    produces: str = "application/json"


def describe(**what: Any) -> Callable[[Method], Method]:
    def mark(method: Method) -> Method:
        method.description = Description(**what)  # type: ignore[attr-defined]
        return method

    return mark
