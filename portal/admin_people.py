"""People, agents and invitations in the admin."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts import invitations, passwords
from accounts.agents import set_agent_active
from accounts.authentication import actor_of
from accounts.models import Agent, Invitation, User
from accounts.people import Role, set_role, set_user_active
from core.actors import Actor
from core.links import absolute_url
from hashee_sdk.errors import HasheeError
from portal.admin_base import ListAdmin, ReadOnlyAdmin, link


class _SwitchAdmin(ListAdmin):
    actions = ["disable", "enable"]
    party: str
    """What the other lists' filters call one of these."""
    party_in_audit_log: str

    def switch(self, actor: Actor, key: UUID, active: bool) -> None:
        raise NotImplementedError

    @admin.action(description=_("Disable"), permissions=["manage"])
    def disable(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        self.change_each(request, chosen, _("Disabled: %(count)d."), partial(self.switch, active=False))

    @admin.action(description=_("Enable"), permissions=["manage"])
    def enable(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        self.change_each(request, chosen, _("Enabled: %(count)d."), partial(self.switch, active=True))

    def change_each(
        self, request: HttpRequest, chosen: QuerySet[Any], done: Any, change: Callable[[Actor, UUID], None]
    ) -> None:
        count = 0
        for each in chosen:
            try:
                change(actor_of(request), each.id)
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
    actions = [
        *_SwitchAdmin.actions,
        "make_member",
        "make_auditor",
        "make_admin",
        "reset_password",
        "reset_password_and_second_factor",
    ]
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

    @admin.action(description=_("Make a member"), permissions=["manage"])
    def make_member(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        self._give_role(request, chosen, "member")

    @admin.action(description=_("Make an auditor"), permissions=["manage"])
    def make_auditor(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        self._give_role(request, chosen, "auditor")

    @admin.action(description=_("Make an admin"), permissions=["manage"])
    def make_admin(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        self._give_role(request, chosen, "admin")

    def _give_role(self, request: HttpRequest, chosen: QuerySet[User], role: Role) -> None:
        done = _("Roles set: %(count)d.")
        self.change_each(
            request, chosen, done, lambda actor, key: set_role(actor=actor, user_id=key, role=role)
        )

    @admin.action(description=_("Make a link to reset the password"), permissions=["manage"])
    def reset_password(
        self, request: HttpRequest, chosen: QuerySet[User], drop_second_factor: bool = False
    ) -> HttpResponse | None:
        if chosen.count() != 1:
            messages.error(request, _("Choose exactly one person."))
            return None
        user = chosen.get()
        made = passwords.reset_link(
            actor=actor_of(request), user_id=user.id, drop_second_factor=drop_second_factor
        )
        title = _("A link for %(name)s to reset their password") % {"name": user.username}
        return _show_link(self, request, title, made, passwords.LINK_LASTS)

    @admin.action(
        description=_("Make a link to reset the password and second factor"), permissions=["manage"]
    )
    def reset_password_and_second_factor(
        self, request: HttpRequest, chosen: QuerySet[User]
    ) -> HttpResponse | None:
        return self.reset_password(request, chosen, True)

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


@admin.register(Invitation)
class InvitationAdmin(ListAdmin):
    change_list_template = "admin/people.html"
    exported = {name: name for name in ("id", "created_at", "expires_at", "makes_admin")}
    list_display = [*exported]
    fields = [*exported]
    ordering = ["-id"]
    actions = ["revoke"]

    def get_urls(self) -> list[URLPattern]:
        return [path("new/", self.admin_site.admin_view(self.invite), name="invite"), *super().get_urls()]

    @method_decorator(require_POST)
    def invite(self, request: HttpRequest) -> HttpResponse:
        made = invitations.invite(actor=actor_of(request))
        return _show_link(self, request, _("An invitation"), made, timedelta(days=invitations.VALID_DAYS))

    @admin.action(description=_("Revoke"), permissions=["manage"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[Invitation]) -> None:
        for invitation in chosen:
            invitations.revoke(actor=actor_of(request), invitation_id=invitation.pk)


def _show_link(
    of: ReadOnlyAdmin, request: HttpRequest, title: object, made: str, lasts: timedelta
) -> HttpResponse:
    """In the answer itself: a flash message would pass through a cookie or the database."""
    url = absolute_url(made, request)
    return of.page(request, "admin/link.html", title=title, url=url, ends_at=timezone.now() + lasts)
