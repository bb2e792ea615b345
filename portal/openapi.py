"""The OpenAPI description. Loaded only when it is asked for, since drf-spectacular is large."""

from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.settings import patched_settings
from drf_spectacular.utils import OpenApiParameter

from core.fields import Base64Field
from core.schema import Description
from grants.shapes import EnvelopesField
from hashee_sdk._version import __version__
from hashee_sdk.errors import STATUS_OF
from vault.fields import UploadField

_BASE64 = {"type": "string", "format": "byte"}
_FIELDS: dict[type, dict[str, Any]] = {
    Base64Field: _BASE64,
    EnvelopesField: {"type": "array", "items": {"type": "array", "items": {}, "minItems": 2, "maxItems": 2}},
    UploadField: {"$ref": "#/components/schemas/SealedItem"},
}
_COMPONENTS = {
    "securitySchemes": {
        "token": {
            "type": "http",
            "scheme": "bearer",
            "description": "hsu_… for a person, hsk_… for an agent.",
        }
    },
    "schemas": {
        "Envelope": {
            "type": "object",
            "required": ["code", "message", "data"],
            "properties": {
                "code": {"type": "string", "enum": ["OK", *STATUS_OF]},
                "message": {"type": "string"},
                "data": {"nullable": True, "description": "What the route gives; null in a refusal."},
            },
        },
        "SealedItem": {
            "type": "object",
            "required": ["header", "body", "signature"],
            "properties": {
                **dict.fromkeys(("header", "body", "signature", "private"), _BASE64),
                "replaces": {"type": "integer", "description": "Refuse unless this is the live revision."},
            },
        },
    },
}
_SETTINGS = {
    "TITLE": "Hashee",
    "VERSION": __version__,
    "DESCRIPTION": "The manual at /help/api/ says what each route answers.",
    "APPEND_COMPONENTS": _COMPONENTS,
    "COMPONENT_SPLIT_PATCH": False,
    "POSTPROCESSING_HOOKS": [],
    "SCHEMA_PATH_PREFIX": "/v1",
}


class _RouteSchema(AutoSchema):
    @property
    def _described(self) -> Description:
        return getattr(getattr(self.view, self.method.lower()), "description", Description())

    @property
    def _audience(self) -> frozenset[str]:
        view: Any = self.view
        return frozenset(view.audiences.get(self.method, view.audience))

    def get_operation_id(self) -> str:
        words = self.path.removeprefix("/v1/").translate(str.maketrans("/-", "__", "{}"))
        return f"{self.method.lower()}_{words}"

    def get_description(self) -> str:  # type: ignore[override]
        names = {"user": "people", "agent": "agents", "anonymous": "callers without a login"}
        audience = ", ".join(name for kind, name in names.items() if kind in self._audience)
        return f"{super().get_description()}\n\nFor {audience}."

    def get_auth(self) -> list[dict[str, Any]]:
        return [{"token": []}, *([{}] if "anonymous" in self._audience else [])]

    def get_request_serializer(self) -> Any:
        return self._described.body

    def get_override_parameters(self) -> list[Any]:
        headers = self._described.headers.items()
        named = [OpenApiParameter(name, str, "header", description=about) for name, about in headers]
        return [*named, *filter(None, [self._described.query])]

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def map_parsers(self) -> list[Any]:
        return ["application/json"]

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        envelope = {"application/json": {"schema": {"$ref": "#/components/schemas/Envelope"}}}
        produces = self._described.produces
        success = envelope if produces in envelope else {produces: {"schema": {"type": "string"}}}
        return {
            "200": {"description": "Done.", "content": success},
            "default": {"description": "Refused; `code` says why.", "content": envelope},
        }

    def _map_serializer_field(self, field: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        if known := _FIELDS.get(type(field)):
            return dict(known)
        return super()._map_serializer_field(field, direction, bypass_extensions)  # type: ignore[no-untyped-call]


class _Generator(SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = super().create_view(callback, method, request)  # type: ignore[no-untyped-call]
        view.schema = _RouteSchema()
        return view


@cache
def document() -> dict[str, Any]:
    with patched_settings(_SETTINGS):
        return dict(_Generator().get_schema(public=True))  # type: ignore[no-untyped-call]
