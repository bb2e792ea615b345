"""Grants and requests in the admin. A request's reason is left out: an agent may quote a person in it."""

from datetime import date
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from audit import selectors
from audit.browsing import Selection
from grants.models import Grant, GrantRequest, GrantScope, RequestStatus, ScopeStatus
from grants.selectors import live_scopes
from hashee_sdk.scopes import SCOPES
from hashee_sdk.transparency.leaves import ACCESS_LOG, AUDIT_LOG
from portal import log_rows
from portal.admin_base import SENSITIVITIES, AgentFilter, PartiesAdmin, PersonFilter, scopes_of
from portal.log_forms import AccessFilter

TIMELINE_ROWS = 100
_PARTIES = {"person": "user__username", "user_id": "user_id", "agent": "agent__name", "agent_id": "agent_id"}


class _ScopeFilter(admin.SimpleListFilter):
    """These apply together, so that "live" and "high" mean one scope that is both."""

    options: dict[str, Any]

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return list(self.options.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        chosen = {
            name: value for name in ("state", "sensitivity", "scope") if (value := request.GET.get(name))
        }
        if self.parameter_name != next(iter(chosen), None):
            return queryset
        live = live_scopes(timezone.now())
        scopes = {"live": live, "permanent": live.filter(ends_at=None)}.get(
            chosen.get("state", ""), GrantScope.objects.all()
        )
        if "sensitivity" in chosen:
            scopes = scopes.filter(scope__in=scopes_of(chosen["sensitivity"]))
        if "scope" in chosen:
            scopes = scopes.filter(scope=chosen["scope"])
        if chosen.get("state") == "ended":
            queryset = queryset.exclude(id__in=live.values("grant_id"))
        return queryset.filter(id__in=scopes.values("grant_id"))


class StateFilter(_ScopeFilter):
    title, parameter_name = _("state"), "state"
    options = {"live": _("Live"), "permanent": _("Live and permanent"), "ended": _("Ended")}


class SensitivityFilter(_ScopeFilter):
    title, parameter_name, options = _("sensitivity"), "sensitivity", SENSITIVITIES


class ScopeFilter(_ScopeFilter):
    title, parameter_name, options = _("scope"), "scope", {key: key for key in SCOPES}


@admin.register(Grant)
class GrantAdmin(PartiesAdmin):
    list_display = ["created_at", "person", "its_agent", "its_scopes", "log_rows"]
    list_filter = [PersonFilter, AgentFilter, StateFilter, SensitivityFilter, ScopeFilter, "created_at"]
    exported = {
        "id": "id",
        "created_at": "created_at",
        **_PARTIES,
        **{
            name: f"scopes__{name}"
            for name in ("scope", "status", "one_time", "ends_at", "ended_at", "ended_by")
        },
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Grant]:
        return Grant.objects.prefetch_related("scopes")

    @admin.display(description=_("scopes"))
    def its_scopes(self, grant: Grant) -> SafeString:
        tag = '<span class="tag {}">{} · {}</span>'
        return format_html_join(" ", tag, ((s["tone"], s["id"], s["state"]) for s in _scopes(grant)))

    @admin.display(description=_("log rows"), ordering="log_count")
    def log_rows(self, grant: Grant) -> int:
        return grant.log_count

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """The grant's timeline, which outlives the grant."""
        self.require_reading(request)
        try:
            grant_id = UUID(object_id)
        except ValueError:
            raise Http404 from None
        grant = (
            Grant.objects.select_related("user", "agent")
            .prefetch_related("scopes")
            .filter(id=grant_id)
            .first()
        )
        if not (grant or Selection(ACCESS_LOG, {"grant_id": grant_id}).page(1).rows):
            raise Http404
        asking = (
            Selection(AUDIT_LOG, {"object_id": str(grant.request_id)}).page(TIMELINE_ROWS).rows
            if grant
            else []
        )
        reads = selectors.reads_by_day([grant_id], since=date.min)
        last = selectors.last_reads([grant_id])
        scopes = _scopes(grant) if grant else []
        for scope in scopes:
            scope["reads"] = sum(total for key, total in reads.items() if key[1] == scope["id"])
            scope["last_read"] = last.get((grant_id, scope["id"]))
        return self.page(
            request,
            "admin/timeline.html",
            title=_("Timeline of a grant"),
            grant_id=grant_id,
            grant=grant,
            scopes=scopes,
            asking=log_rows.for_page(AUDIT_LOG, asking),
            page=AccessFilter(request).page(TIMELINE_ROWS, newest_first=False, grant_id=grant_id),
        )


def _scopes(grant: Grant) -> list[dict[str, Any]]:
    now, shown = timezone.now(), []
    for scope in grant.scopes.all():
        status, sensitivity = ScopeStatus(scope.status_at(now)), SCOPES[scope.scope].sensitivity
        live = status == ScopeStatus.ACTIVE
        shown.append(
            {
                "id": scope.scope,
                "sensitivity": SENSITIVITIES[sensitivity],
                "tone": sensitivity if live else "ended",
                "state": _("Permanent") if live and not scope.ends_at else status.label,
                "end": scope.ended_at or scope.ends_at,
            }
        )
    return shown


class RequestStatusFilter(admin.SimpleListFilter):
    title, parameter_name = _("status"), "status"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return [(status.value, str(status.label)) for status in RequestStatus]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        overdue = Q(status=RequestStatus.PENDING, expires_at__lte=timezone.now())
        if self.value() == RequestStatus.LAPSED:
            return queryset.filter(Q(status=RequestStatus.LAPSED) | overdue)
        return queryset.filter(~overdue, status=self.value()) if self.value() else queryset


@admin.register(GrantRequest)
class RequestAdmin(PartiesAdmin):
    list_display = ["created_at", "person", "its_agent", "asked_for", "outcome"]
    list_filter = [PersonFilter, AgentFilter, RequestStatusFilter, "created_at"]
    list_select_related = ["user", "agent", "grant"]
    fields = ["id", "user", "agent", "asked_for", "outcome", "created_at", "expires_at"]
    exported = {
        "id": "id",
        "created_at": "created_at",
        **_PARTIES,
        **{name: name for name in ("scopes", "status", "expires_at")},
        "grant_id": "grant__id",
    }

    @admin.display(description=_("scopes"))
    def asked_for(self, request: GrantRequest) -> SafeString:
        tags = ((SCOPES[each["id"]].sensitivity, each["id"]) for each in request.scopes)
        return format_html_join(" ", '<span class="tag {}">{}</span>', tags)

    @admin.display(description=_("status"))
    def outcome(self, request: GrantRequest) -> str:
        label = str(RequestStatus(request.status_at(timezone.now())).label)
        if not hasattr(request, "grant"):
            return label
        return format_html(
            '<a href="{}">{}</a>', reverse("admin:grants_grant_change", args=[request.grant.id]), label
        )
