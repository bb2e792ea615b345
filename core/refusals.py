"""Turns whatever went wrong into one HasheeError, and that into JSON or a page."""

import logging
import sys
from typing import Any

from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, UnreadablePostError
from django.template.loader import render_to_string
from rest_framework import exceptions

from core import envelope
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError

logger = logging.getLogger(__name__)

TOO_LARGE = f"A request may hold {limits.REQUEST_BYTES // limits.MIB} MiB at most."


def as_refusal(error: Exception) -> HasheeError | None:
    """None for an error that is a fault of ours."""
    match error:
        case HasheeError():
            return error
        case OperationalError() | InterfaceError():
            logger.error("The database is unavailable", exc_info=error)
            return HasheeError(
                "UNAVAILABLE", "The database is unavailable. Try again shortly.", retry_after=1
            )
        case exceptions.ValidationError():
            return HasheeError("INVALID_REQUEST", _first_problem(error.detail))
        case exceptions.NotAuthenticated():
            return HasheeError("UNAUTHENTICATED", "Sign in, or send a token as `Authorization: Bearer`.")
        case exceptions.PermissionDenied() | PermissionDenied():
            return HasheeError("FORBIDDEN", str(error) or "You may not do this.")
        case exceptions.MethodNotAllowed():
            return HasheeError("METHOD_NOT_ALLOWED", str(error))
        case exceptions.APIException():
            return HasheeError("INVALID_REQUEST", str(error))
        case RequestDataTooBig():
            return HasheeError("PAYLOAD_TOO_LARGE", TOO_LARGE)
        case SuspiciousOperation() | UnreadablePostError():
            return HasheeError("INVALID_REQUEST", "The request cannot be read.")
        case Http404():
            return HasheeError("NOT_FOUND", "There is nothing at this address.")
    return None


def respond(request: HttpRequest, error: HasheeError) -> HttpResponse:
    if request.path.startswith(("/v1/", "/healthz")):
        response = envelope.refusal(error)
    else:
        # Rendered without the request, since the database that knows the visitor may be what failed.
        page = render_to_string(
            "error.html", {"code": error.code, "status": error.status, "message": error.message}
        )
        response = HttpResponse(page, status=error.status)
    if error.retry_after:
        response["Retry-After"] = error.retry_after
    if error.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def api_refusal(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    refusal = as_refusal(error)
    return respond(context["request"], refusal) if refusal else None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request cannot be read, or its host name is not the one in HASHEE_BASE_URL."
    return respond(request, HasheeError("INVALID_REQUEST", message))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, HasheeError("FORBIDDEN", "You may not do this."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, HasheeError("NOT_FOUND", "There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    # A middleware that needs the database fails outside any view, and so ends up here.
    error = sys.exception()
    refusal = as_refusal(error) if isinstance(error, Exception) else None
    return respond(request, refusal or HasheeError("INTERNAL_ERROR", "Something went wrong on the server."))


def _first_problem(detail: object, path: str = "") -> str:
    if isinstance(detail, list) and detail and isinstance(detail[0], str):
        detail = detail[0]
    if isinstance(detail, list):
        detail = dict(enumerate(detail))
    if not isinstance(detail, dict):
        return f"{path or 'body'}: {detail}"
    key, inner = next((key, inner) for key, inner in detail.items() if inner)
    return _first_problem(inner, path if key == "non_field_errors" else f"{path}.{key}".lstrip("."))
