import logging
import secrets
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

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
                "method": request.method,
                "route": request.resolver_match and request.resolver_match.route,
                "status": response.status_code,
                "ms": round((time.perf_counter() - started) * 1000, 1),
            }
            logger.info("request", extra={"fields": fields})
        return response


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
        return refusal and refusals.respond(request, refusal)
