"""The admin's landing page: an auditor's first questions."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.authentication import actor_of
from audit import selectors, verification
from audit.browsing import Selection
from audit.ids import time_of
from audit.models import Queued, Tally
from core.actors import NOBODY
from grants.selectors import live_scopes
from hashee_sdk.transparency.leaves import AUDIT_LOG
from portal import log_rows
from portal.admin_base import SENSITIVITIES, scopes_of

DAYS = 30
TOP = 5
_SEALING_IS_LATE = timedelta(minutes=1)
_MAY_SEE = ("audit.view_grantaccesslog", "audit.view_auditlog", "grants.view_grant")


def context(request: HttpRequest) -> dict[str, Any]:
    if not request.user.has_perms(_MAY_SEE):
        return {}
    now = timezone.now()
    since = now.date() - timedelta(days=DAYS - 1)
    last_full = Selection(AUDIT_LOG, {"object_type": verification.ON_RECORD}).page(1, newest_first=True).rows
    oldest = Queued.objects.order_by("id").values_list("row_id", flat=True).first()
    return {
        "days": DAYS,
        "since": since,
        "nobody": NOBODY,
        "check": verification.spot_check(),
        "last_full": next(iter(log_rows.for_page(AUDIT_LOG, last_full)), None),
        "waiting_since": time_of(oldest) if oldest and now - time_of(oldest) > _SEALING_IS_LATE else None,
        **_live_grants(now),
        "reads": _by_agent(Tally.Kind.AGENT_READS, since),
        "denials": _by_agent(Tally.Kind.AGENT_DENIALS, since),
        "anonymous_views": selectors.totals(Tally.Kind.ANONYMOUS_VIEWS, since=since).total(),
    }


@require_POST
def verify(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perms(_MAY_SEE):
        raise PermissionDenied
    report = verification.verify()
    report.put_on_record(actor_of(request))
    if not report.problems:
        messages.success(request, _("Every row was checked, and the log verifies."))
    return redirect("admin:index")


def _live_grants(now: datetime) -> dict[str, Any]:
    kinds = {level: Q(scope__in=scopes_of(level)) for level in SENSITIVITIES}
    kinds |= {"live": Q(), "permanent": Q(ends_at=None)}
    counts = live_scopes(now).aggregate(
        **{name: Count("grant_id", distinct=True, filter=test) for name, test in kinds.items()}
    )
    return {
        "live": counts["live"],
        "permanent": counts["permanent"],
        "sensitivities": [(level, label, counts[level]) for level, label in SENSITIVITIES.items()],
    }


def _by_agent(kind: Tally.Kind, since: date) -> dict[str, Any]:
    counts: Counter[UUID] = selectors.totals(kind, since=since)
    top = counts.most_common(TOP)
    names = log_rows.names_of(key for key, total in top)
    return {
        "total": counts.total(),
        "top": [
            (key, names.get(str(key)) or log_rows.unnamed("agent", str(key)), total) for key, total in top
        ],
    }
