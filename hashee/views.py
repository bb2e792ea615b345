from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from core import sql
from core.envelope import ok


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    sql.rows("SELECT 1")
    return ok(None)
