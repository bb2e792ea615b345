"""The shape of every JSON answer: `{code, message, data}`."""

import orjson
from django.http import HttpResponse

from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.primitives import b64


def encode(value: object) -> bytes:
    """JSON in which times are RFC 3339 in UTC, and bytes are base64."""
    return orjson.dumps(value, default=b64, option=orjson.OPT_UTC_Z)


def ok(data: object) -> HttpResponse:
    return _answer("OK", "", data, 200)


def refusal(error: HasheeError) -> HttpResponse:
    return _answer(error.code, error.message, None, error.status)


def _answer(code: str, message: str, data: object, status: int) -> HttpResponse:
    body = encode({"code": code, "message": message, "data": data})
    return HttpResponse(body, status=status, content_type="application/json")
