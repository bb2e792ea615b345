"""People and agents in the admin."""

from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from accounts.agents import set_agent_active
from accounts.authentication import actor_of
from accounts.models import Agent, User
from accounts.people import set_user_active
from core.actors import Actor
from hashee_sdk.errors import HasheeError
from portal.admin_base import ListAdmin, link


class _SwitchAdmin(ListAdmin):
    actions = ["disable", "enable"]
    party: str
    """What the other lists' filters call one of these."""
    party_in_audit_log: str

    def switch(self, actor: Actor, key: UUID, active: bool) -> None:
        raise NotImplementedError

    def has_switch_permission(self, request: HttpRequest) -> bool:
        return actor_of(request).is_admin

    @admin.action(description=_("Disable"), permissions=["switch"])
    def disable(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        self._switch_all(request, chosen, False, _("Disabled: %(count)d."))

    @admin.action(description=_("Enable"), permissions=["switch"])
    def enable(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        self._switch_all(request, chosen, True, _("Enabled: %(count)d."))

    def _switch_all(self, request: HttpRequest, chosen: QuerySet[Any], active: bool, done: Any) -> None:
        count = 0
        for each in chosen:
            try:
                self.switch(actor_of(request), each.id, active)
                count += 1
            except HasheeError as error:
                messages.error(request, f"{each}: {error.message}")
        if count:
            messages.success(request, done % {"count": count})

    @admin.display(description=_("see"))
    def trails(self, row: User | Agent) -> SafeString:
        return format_html(
            "{} · {} · {}",
            link("grants_grant", _("Grants"), **{self.party: row.id}),
            link("audit_grantaccesslog", _("Access log"), **{self.party: row.id}),
            link("audit_auditlog", _("Audit log"), **{self.party_in_audit_log: row.id}),
        )


@admin.register(User)
class UserAdmin(_SwitchAdmin):
    change_list_template = "admin/people.html"
    party = party_in_audit_log = "person"
    list_display = ["username", "display_name", "role", "is_active", "last_login", "trails"]
    list_filter = ["is_active", "is_staff", "date_joined"]
    search_fields = ["username", "display_name", "email", "id"]
    ordering = ["username"]
    fields = [
        "id",
        "username",
        "display_name",
        "email",
        "role",
        "is_active",
        "date_joined",
        "last_login",
        "trails",
    ]
    exported = {
        name: name
        for name in ("id", "username", "display_name", "is_active", "is_staff", "is_superuser", "date_joined")
    }

    def switch(self, actor: Actor, key: UUID, active: bool) -> None:
        set_user_active(actor=actor, user_id=key, active=active)

    @admin.display(description=_("role"))
    def role(self, user: User) -> str:
        return str(_("Admin") if user.is_superuser else _("Auditor") if user.is_staff else _("Member"))


@admin.register(Agent)
class AgentAdmin(_SwitchAdmin):
    party, party_in_audit_log = "agent", "actor"
    list_display = ["name", "maker", "is_active", "created_at", "trails"]
    list_filter = ["is_active", "created_at"]
    list_select_related = ["maker"]
    search_fields = ["name", "maker__username", "id"]
    ordering = ["-created_at"]
    fields = ["id", "name", "description", "maker", "is_active", "created_at", "trails"]
    exported = {
        "id": "id",
        "name": "name",
        "maker": "maker__username",
        "is_active": "is_active",
        "created_at": "created_at",
    }

    def switch(self, actor: Actor, key: UUID, active: bool) -> None:
        set_agent_active(actor=actor, agent_id=key, active=active)
