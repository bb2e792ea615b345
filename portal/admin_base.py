"""What the admin's lists share. Changes go through services, never through the admin's forms."""

from collections.abc import Iterator
from typing import Any, ClassVar
from uuid import UUID

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from accounts.authentication import actor_of
from audit import downloads
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.scopes import SCOPES
from portal import log_rows

SENSITIVITIES = {"high": _("High"), "medium": _("Medium"), "low": _("Low")}


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    """Refuses everyone, superusers included."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_manage_permission(self, request: HttpRequest) -> bool:
        return actor_of(request).is_admin

    def require_reading(self, request: HttpRequest) -> None:
        if request.method not in ("GET", "HEAD") or not self.has_view_permission(request):
            raise PermissionDenied

    def page(self, request: HttpRequest, template: str, **context: object) -> TemplateResponse:
        return TemplateResponse(
            request, template, {**self.admin_site.each_context(request), "opts": self.opts, **context}
        )


class ListAdmin(ReadOnlyAdmin):
    """An ordinary list that can be downloaded as it is filtered."""

    change_list_template = "admin/list.html"
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    exported: ClassVar[dict[str, str]]
    """Each column of a download, and the lookup that fills it."""

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        # Django allows any field of the model, so that a hash or a key could be guessed letter by letter.
        filters = [getattr(each, "parameter_name", each) for each in self.list_filter]
        return lookup.partition("__")[0] in filters and super().lookup_allowed(lookup, value, request)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        if any("\0" in value for value in request.GET.values()):  # PostgreSQL has no such character.
            raise HasheeError("INVALID_REQUEST", "A filter cannot hold a null character.")
        if "export" not in request.GET:
            return super().changelist_view(request, extra_context)
        self.require_reading(request)
        request.GET = query = request.GET.copy()  # type: ignore[assignment]
        form = query.pop("export")[-1]
        try:
            found = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            raise HasheeError("INVALID_REQUEST", "These filters cannot be used.") from None
        # A search may be anything that was pasted, and a log row is for ever.
        filters = {name: True if name == "q" else value[:36] for name, value in query.dict().items()}
        name = str(self.opts.model_name)
        batches = self._batches(found)
        return downloads.download(
            actor_of(request), name, list(self.exported), batches, form=form, filters=filters
        )

    def _batches(self, found: QuerySet[Any]) -> Iterator[list[dict[str, Any]]]:
        keys = list(found.values_list("pk", flat=True))
        for start in range(0, len(keys), limits.BATCH_ITEMS):
            some = self.model._default_manager.filter(pk__in=keys[start : start + limits.BATCH_ITEMS])
            values = some.order_by(*found.query.order_by).values_list(*self.exported.values())
            yield [dict(zip(self.exported, row, strict=True)) for row in values]


class _PartyFilter(admin.SimpleListFilter):
    """Chosen by following a name in the list, since there may be thousands to choose from."""

    column: ClassVar[str]

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        if not (value := self.value()):
            return []
        try:
            key = str(UUID(value))
        except ValueError:
            raise IncorrectLookupParameters from None
        return [(value, log_rows.names_of([key]).get(key, key))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{self.column: self.value()})


class PersonFilter(_PartyFilter):
    title, parameter_name, column = _("person"), "person", "user_id"


class AgentFilter(_PartyFilter):
    title, parameter_name, column = _("agent"), "agent", "agent_id"


class PartiesAdmin(ListAdmin):
    """A list of things between a person and an agent."""

    search_fields = ["user__username", "agent__name", "id"]
    search_help_text = _("A person, an agent or an id. Follow a name in the list to see only theirs.")
    list_select_related = ["user", "agent"]
    ordering = ["-created_at"]

    @admin.display(description=_("person"), ordering="user__username")
    def person(self, row: Any) -> SafeString:
        return format_html('<a href="?person={}"><bdi>{}</bdi></a>', row.user_id, row.user.username)

    @admin.display(description=_("agent"), ordering="agent__name")
    def its_agent(self, row: Any) -> SafeString:
        return format_html('<a href="?agent={}"><bdi>{}</bdi></a>', row.agent_id, row.agent.name)


def link(model: str, text: object, **filters: object) -> SafeString:
    """To an admin list, such as `audit_auditlog`, with filters."""
    query = urlencode({name: str(value) for name, value in filters.items()})
    return format_html('<a href="{}?{}">{}</a>', reverse(f"admin:{model}_changelist"), query, text)


def scopes_of(sensitivity: str) -> list[str]:
    return [scope.id for scope in SCOPES.values() if scope.sensitivity == sensitivity]
