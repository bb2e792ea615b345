"""A share's address is a key, and its content is someone else's: neither may travel further."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from core import refusals

_HEADERS = {
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex, nofollow, noarchive",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'none'; style-src 'self'; img-src 'self' data:; "
        "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
}


def discreet(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Gives these headers to every answer of `view`, its refusals included."""

    @wraps(view)
    def answer(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            response = view(request, **arguments)
        except Exception as error:
            if not (refusal := refusals.as_refusal(error)):
                raise
            response = refusals.respond(request, refusal)
        for name, value in _HEADERS.items():
            response[name] = value
        return response

    return answer
