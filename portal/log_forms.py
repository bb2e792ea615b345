"""The filters of a log, on a person's page and in the admin."""

from typing import Any, ClassVar

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from audit.browsing import Page, Selection
from audit.models import AuditLog, GrantAccessLog
from hashee_sdk.scopes import SCOPES
from hashee_sdk.transparency.leaves import ACCESS_LOG, AUDIT_LOG
from portal import log_rows

ANY = ("", _("Any"))
OBJECT_TYPES = {
    "session.share": _("Share link"),
    "session.export": _("Export"),
    "takeout": _("Takeout"),
    "grant.request": _("Request for access"),
    "relation": _("Connection to an agent"),
    "agent": _("Agent"),
    "token": _("Token"),
    "user": _("Account"),
    "vault": _("Vault"),
    "login": _("Sign-in"),
    "password": _("Password"),
    "password.link": _("Link to reset a password"),
    "email": _("Email address"),
    "second_factor": _("Second factor"),
    "recovery_codes": _("Recovery codes"),
    "identity": _("Single sign-on"),
    "backup": _("Backup"),
    "restore": _("Restore from backup"),
    "invitation": _("Invitation"),
    "setting": _("Setting"),
    "log.export": _("Download of a log"),
    "log.verification": _("Verification of the log"),
    "log.epoch": _("New epoch of the log"),
    "log.guards": _("Guards of the log"),
}


def _day(label: Any) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


class LogFilter(forms.Form):
    log: ClassVar[str]
    columns: ClassVar[dict[str, str]]
    """The column that each field stands for."""

    since = _day(_("From (UTC)"))
    until = _day(_("To (UTC)"))
    after = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET, label_suffix="")
        self.order_fields([*self.columns, "since", "until"])

    def selection(self, **fixed: object) -> Selection:
        given = self.cleaned_data
        values = {column: given[name] for name, column in self.columns.items() if given.get(name)}
        return Selection(self.log, values | fixed, given["since"], given["until"])

    def page(self, size: int, *, newest_first: bool = True, **fixed: object) -> Page:
        """No rows, rather than all of them, if a filter is wrong."""
        if not self.is_valid():
            return Page([], None)
        after = self.cleaned_data["after"]
        page = self.selection(**fixed).page(size, after=after, newest_first=newest_first)
        return Page(log_rows.for_page(self.log, page.rows), page.next)

    @property
    def in_use(self) -> bool:
        return bool(set(self.changed_data) - {"after"})


class AccessFilter(LogFilter):
    log = ACCESS_LOG
    columns = {"agent": "agent_id", "grant": "grant_id", "scope": "scope", "action": "action"}

    agent: forms.Field = forms.UUIDField(label=_("Agent"), required=False, widget=forms.Select)
    grant = forms.UUIDField(label=_("Grant id"), required=False)
    scope = forms.ChoiceField(
        label=_("Scope"), required=False, choices=[ANY, *((key, key) for key in SCOPES)]
    )
    action = forms.ChoiceField(
        label=_("Action"), required=False, choices=[ANY, *GrantAccessLog.Action.choices]
    )


class AuditFilter(LogFilter):
    log = AUDIT_LOG
    columns = {"type": "object_type", "action": "action"}

    type = forms.ChoiceField(label=_("Kind"), required=False, choices=[ANY, *OBJECT_TYPES.items()])
    action = forms.ChoiceField(label=_("Action"), required=False, choices=[ANY, *AuditLog.Action.choices])
