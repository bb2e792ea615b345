"""The two logs in the admin. Django's own list would count every row, and page by offset."""

from typing import Any, ClassVar
from uuid import UUID

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.text import capfirst

from audit import rows
from audit.models import AuditLog, GrantAccessLog
from core import envelope
from hashee_sdk.transparency import leaves
from portal import log_rows
from portal.admin_base import ReadOnlyAdmin
from portal.admin_search import AccessSearch, AuditSearch, SearchingFilter

PAGE_ROWS = 50


class LogAdmin(ReadOnlyAdmin):
    search: ClassVar[type[SearchingFilter]]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        self.require_reading(request)
        form = self.search(request)
        if "export" in request.GET and form.is_valid():
            return log_rows.download(request, form.selection())
        title = capfirst(self.opts.verbose_name_plural)
        return self.page(request, "admin/log.html", title=title, form=form, page=form.page(PAGE_ROWS))

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        self.require_reading(request)
        log = self.search.log
        try:
            [row] = rows.fetch(log, [UUID(object_id)])
        except ValueError:
            raise Http404 from None
        values = {name: envelope.encode(value).decode() for name, value in row.items()}
        return self.page(
            request,
            "admin/log_row.html",
            title=capfirst(self.opts.verbose_name),
            log=log,
            values=values,
            leaf_hash=leaves.hash_of(log, row).hex(),
            rows=log_rows.for_page(log, [row]),
        )


@admin.register(GrantAccessLog)
class AccessLogAdmin(LogAdmin):
    search = AccessSearch


@admin.register(AuditLog)
class AuditLogAdmin(LogAdmin):
    search = AuditSearch
