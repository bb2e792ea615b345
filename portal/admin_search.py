"""The admin's filters of the logs. What is typed becomes an indexed value, so no search scans a log."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar
from uuid import UUID

from django import forms
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.models import Agent, User
from audit.browsing import MODELS
from audit.models import AuditLog
from hashee_sdk.scopes import SCOPES
from portal.log_forms import OBJECT_TYPES, AccessFilter, AuditFilter, LogFilter

_MOST_SUGGESTIONS = 20
_NOTHING = _("Nothing matches this.")


def _text(label: Any, hint: Any) -> forms.CharField:
    return forms.CharField(
        label=label, required=False, max_length=150, widget=forms.TextInput({"placeholder": hint})
    )


class SearchingFilter(LogFilter):
    by_name: ClassVar[list[str]]
    """The fields that take a name or an id."""
    searched: ClassVar[list[str]]
    """The fields that a search may turn out to mean."""

    q = _text(_("Search"), _("Any name or id"))
    person = _text(_("Person"), _("Name or id"))

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.order_fields(["q"])
        self.suggestions: list[tuple[str, str]] = []
        """Where a name has several bearers: a label and a query string for each."""

    def clean(self) -> None:
        for name in (*self.by_name, "q"):
            if text := self.cleaned_data.pop(name, ""):
                self._resolve(name, text)

    def _resolve(self, name: str, text: str) -> None:
        found = list(self._matches(text, self.searched if name == "q" else [name]))
        found = [match for match in found if match[2].casefold() == text.casefold()] or found
        if len(found) > 1:
            self.add_error(name, _("Several match this. Choose one below."))
            for field, value, label in found[:_MOST_SUGGESTIONS]:
                query = self.data.copy()  # type: ignore[attr-defined]
                del query[name]
                query[field] = value
                more = "" if value == label else f" ({value})"
                self.suggestions.append((f"{self.fields[field].label}: {label}{more}", query.urlencode()))
        elif not found or str(self.cleaned_data.get(found[0][0]) or found[0][1]) != found[0][1]:
            self.add_error(name, _NOTHING)
        else:
            self.cleaned_data[found[0][0]] = found[0][1]

    def _matches(self, text: str, fields: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        """The field, value and label of each thing that `text` may mean."""
        try:
            key = str(UUID(text))
        except ValueError:
            for field in fields:
                yield from ((field, str(value), label) for value, label in _named(field, text, fields))
            if "object" in fields and AuditLog.objects.filter(object_id=text).exists():
                yield "object", text, text
            return
        # By the log rather than by the accounts, since an id's bearer may be deleted.
        for field in (field for field in fields if field not in ("scope", "type")):
            if len(fields) == 1 or MODELS[self.log].objects.filter(**{self.columns[field]: key}).exists():
                yield field, key, key


def _named(field: str, text: str, fields: Sequence[str]) -> Iterator[tuple[object, str]]:
    if field == "person" or (field == "actor" and "person" not in fields):
        exact = User.objects.filter(username__iexact=text)
        people = exact or User.objects.filter(Q(username__icontains=text) | Q(display_name__icontains=text))
        yield from people.order_by("username").values_list("id", "username")[:_MOST_SUGGESTIONS]
    if field in ("agent", "actor"):
        agents = Agent.objects.filter(name__iexact=text) or Agent.objects.filter(name__icontains=text)
        yield from agents.order_by("name").values_list("id", "name")[:_MOST_SUGGESTIONS]
    words = {"scope": list(SCOPES), "type": list(OBJECT_TYPES)}.get(field, [])
    yield from ((word, word) for word in words if text.casefold() in word)


class AccessSearch(SearchingFilter, AccessFilter):
    columns = {"person": "user_id", **AccessFilter.columns, "row": "id"}
    by_name = ["person", "agent"]
    searched = ["person", "agent", "grant", "scope", "row"]

    agent = _text(_("Agent"), _("Name or id"))
    row = forms.UUIDField(label=_("Row"), required=False, widget=forms.HiddenInput)


class AuditSearch(SearchingFilter, AuditFilter):
    columns = {
        "person": "user_id",
        "actor": "actor_id",
        "object": "object_id",
        **AuditFilter.columns,
        "row": "id",
    }
    by_name = ["person", "actor"]
    searched = ["person", "actor", "object", "type", "row"]

    actor = _text(_("Actor"), _("Name or id"))
    object = _text(_("Object id"), "")
    row = forms.UUIDField(label=_("Row"), required=False, widget=forms.HiddenInput)
