"""A person's own log. It needs neither JavaScript nor the vault key."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET

from accounts.authentication import actor_of
from accounts.models import Agent
from audit import signing
from audit.rows import Row
from hashee_sdk.transparency.leaves import AUDIT_LOG
from portal import log_rows
from portal.log_forms import ANY, OBJECT_TYPES, AccessFilter, AuditFilter, LogFilter
from shares.models import Share

PAGE_ROWS = 50
_HAPPENINGS = {
    ("session.share", "CREATE"): _("Made a share link"),
    ("session.share", "READ"): _("Viewed a shared conversation"),
    ("session.share", "UPDATE"): _("Refreshed a share link"),
    ("session.share", "DELETE"): _("Revoked a share link"),
    ("session.export", "READ"): _("Exported a conversation"),
    ("grant.request", "CREATE"): _("Asked for access"),
    ("grant.request", "UPDATE"): _("Closed a request for access"),
    ("relation", "CREATE"): _("Connected to an agent"),
    ("relation", "DELETE"): _("Disconnected from an agent"),
    ("agent", "CREATE"): _("Made an agent"),
    ("token", "CREATE"): _("Made a token"),
    ("token", "DELETE"): _("Revoked a token"),
    ("user", "CREATE"): _("Made this account"),
    ("vault", "CREATE"): _("Set up the vault"),
    ("vault", "UPDATE"): _("Began to erase the vault"),
    ("vault", "DELETE"): _("Reset the vault"),
    ("login", "CREATE"): _("Signed in"),
    ("login", "DELETE"): _("Ended a sign-in"),
    ("password", "UPDATE"): _("Changed the password"),
    ("takeout", "READ"): _("Took out all data"),
    ("log.export", "READ"): _("Downloaded the log"),
}


@require_GET
def access(request: HttpRequest) -> HttpResponseBase:
    form = AccessFilter(request)
    # Ended relations are kept, so this is every agent that can have a row.
    agents = Agent.objects.filter(relations__user_id=actor_of(request).id).order_by("name")
    form.fields["agent"].widget.choices = [ANY, *agents.values_list("id", "name")]
    return _respond(request, form, "log/access.html")


@require_GET
def activity(request: HttpRequest) -> HttpResponseBase:
    return _respond(request, AuditFilter(request), "log/activity.html")


def _respond(request: HttpRequest, form: LogFilter, template: str) -> HttpResponseBase:
    me = actor_of(request).id
    if "export" in request.GET and form.is_valid():
        return log_rows.download(request, form.selection(user_id=me), me)
    page = form.page(PAGE_ROWS, user_id=me)
    if form.log == AUDIT_LOG:
        _put_in_words(page.rows, me)
    context = {"form": form, "page": page, "epoch": signing.current_epoch()}
    return render(request, template, context, status=400 if form.errors else 200)


def _put_in_words(rows: list[Row], owner_id: UUID) -> None:
    # A link is logged as PREFIX:ID.
    links = {
        row["id"]: row["object_id"].rpartition(":")[2]
        for row in rows
        if row["object_type"] == "session.share"
    }
    shares = Share.objects.filter(id__in=links.values(), session__owner_id=owner_id)
    sessions = {str(key): session_id for key, session_id in shares.values_list("id", "session_id")}
    for row in rows:
        kind = row["object_type"]
        plainly = f"{OBJECT_TYPES.get(kind, kind)}: {row['action_label']}"
        row["happening"] = _HAPPENINGS.get((kind, row["action"]), plainly)
        row["session_id"] = (
            row["object_id"] if kind == "session.export" else sessions.get(links.get(row["id"], ""))
        )
