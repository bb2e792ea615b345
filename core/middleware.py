import logging
import secrets
import select
import time
from collections.abc import Callable
from typing import Any

from django.contrib.auth import middleware as auth
from django.db import connections
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import resolve
from django.utils import translation

from core import logs, refusals

logger = logging.getLogger("hashee.request")

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self' 'wasm-unsafe-eval'",  # libsodium is WebAssembly.
        "style-src 'self'",
        "img-src 'self' data:",
        "connect-src 'self'",
        "form-action 'self'",
        "base-uri 'none'",
        "frame-ancestors 'none'",
    ]
)


def method_of(request: HttpRequest) -> str:
    """For logs and labels: a caller can send any word as the method."""
    return request.method if request.method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE") else "other"


class _Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)


class RequestLogMiddleware(_Middleware):
    """Gives each request an id, and logs its route. Never its path: a share token is part of that."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        logs.request_id.set(secrets.token_hex(8))
        response = self.get_response(request)
        response["X-Request-Id"] = logs.request_id.get()
        if logger.isEnabledFor(logging.INFO):
            fields = {
                "method": method_of(request),
                "route": request.resolver_match and request.resolver_match.route,
                "status": response.status_code,
                "ms": round((time.perf_counter() - started) * 1000, 1),
            }
            logger.info("request", extra={"fields": fields})
        return response


class ReconnectMiddleware(_Middleware):
    """Drops a kept connection that PostgreSQL has closed, so that no request fails after it is back.

    An idle connection has nothing to read unless it was closed. Django's own health check would
    cost every request a round trip to find that out.
    """

    def __call__(self, request: HttpRequest) -> HttpResponse:
        database = connections["default"]
        if database.vendor == "postgresql" and database.connection and not database.connection.closed:
            waiting = select.poll()
            waiting.register(database.connection.fileno(), select.POLLIN)
            if waiting.poll(0):
                database.close()
        return self.get_response(request)


class TokenCallerMiddleware(_Middleware):
    """Takes a call with a bearer token straight to its API view. All the middleware after this is for browsers."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not (
            request.path_info.startswith("/v1/")
            and request.META.get("HTTP_AUTHORIZATION", "").startswith("Bearer ")
        ):
            return self.get_response(request)
        translation.deactivate()  # The thread's last request may have left its language.
        match = request.resolver_match = resolve(request.path_info)
        response: HttpResponse = match.func(request, *match.args, **match.kwargs)
        return response


class LoginRequiredMiddleware(auth.LoginRequiredMiddleware):
    """Django's looks for a login first, even for the API, which decides for itself whether it needs one."""

    def process_view(self, request: HttpRequest, view: Any, *rest: Any) -> HttpResponseBase | None:
        return super().process_view(request, view, *rest) if getattr(view, "login_required", True) else None


class PrivateHeadersMiddleware(_Middleware):
    """Nothing remote loads beside the vault key, and no cache keeps an answer."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


class RefusalMiddleware(_Middleware):
    """Shows a service's refusal as a page, so that page views need not catch it."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        refusal = refusals.as_refusal(exception)
        return refusals.respond(request, refusal) if refusal else None
