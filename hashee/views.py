from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from core import refusals, sql
from core.envelope import ok
from hashee_sdk.errors import HasheeError


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    sql.rows("SELECT 1")
    return ok(None)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Go back, reload the page and try again. If that fails, the admin should check HASHEE_BASE_URL."
    return refusals.respond(request, HasheeError("FORBIDDEN", f"{reason} {advice}"))
