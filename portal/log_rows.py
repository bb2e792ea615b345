"""Log rows for people to read: with names beside the ids, and their places in the tree."""

import re
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.translation import gettext as _

from accounts.authentication import actor_of
from accounts.models import Agent, User
from audit import browsing, downloads
from audit.browsing import MODELS, Selection
from audit.rows import Row
from hashee_sdk.transparency.leaves import ACCESS_LOG, AUDIT_LOG, FIELDS

# For each log: the column that a name is put in, and the id that it is of.
_NAMED = {
    ACCESS_LOG: {"person": "user_id", "agent": "agent_id"},
    AUDIT_LOG: {"person": "user_id", "actor": "actor_id", "object": "object_id"},
}
_TIME = {ACCESS_LOG: "accessed_at", AUDIT_LOG: "occurred_at"}
_OBJECTS_WITH_NAMES = {"user", "agent", "relation"}
_ID_OR_DIGEST = re.compile(r"([0-9a-f]{8})[0-9a-f-]{28,}")
_FRACTION_OF_A_SECOND = re.compile(r"(?<=:\d\d)\.\d+(?=Z)")


def names_of(ids: Iterable[str | UUID]) -> dict[str, str]:
    """Of people and agents alike. A username is used since, unlike a display name, it is unique."""
    wanted = set(ids)
    people = User.objects.filter(id__in=wanted).values_list("id", "username")
    agents = Agent.objects.filter(id__in=wanted).values_list("id", "name")
    return {str(key): name for key, name in (*people, *agents)}


def named(log: str, rows: list[Row]) -> list[Row]:
    """Add each name, or None where its bearer is deleted; and `position`, or None if not sealed yet."""
    cells = [
        (row, name, row[column] if name != "object" or row["object_type"] in _OBJECTS_WITH_NAMES else None)
        for row in rows
        for name, column in _NAMED[log].items()
    ]
    names, positions = names_of(key for _, _, key in cells if key), browsing.positions(rows)
    for row, name, key in cells:
        row[name] = names.get(key or "")
    for row in rows:
        row["position"] = positions.get(row["id"])
    return rows


def for_page(log: str, rows: list[Row]) -> list[Row]:
    actions = {value: str(label) for value, label in MODELS[log].Action.choices}
    for row in named(log, rows):
        row["time"] = datetime.fromisoformat(row[_TIME[log]])
        row["stamp"] = row[_TIME[log]][:19].replace("T", " ")
        row["action_label"] = actions.get(row["action"], row["action"])
        details = ", ".join(f"{key}: {_plain(value)}" for key, value in row["metadata"].items())
        row["details"] = _shortened(details)
        row["person"] = row["person"] or (row["user_id"] and unnamed("user", row["user_id"]))
        if log == ACCESS_LOG:
            row["agent"] = row["agent"] or unnamed("agent", row["agent_id"])
        else:
            row["object_label"] = row["object"] or _shortened(row["object_id"])
            row["actor"] = row["actor"] or unnamed(row["actor_kind"], row["actor_id"])
    return rows


def download(
    request: HttpRequest, selection: Selection, user_id: UUID | None = None
) -> StreamingHttpResponse:
    log = selection.log
    filters = {**selection.values, "since": selection.since, "until": selection.until}
    return downloads.download(
        actor_of(request),
        log,
        [*FIELDS[log], *_NAMED[log], "position"],
        (named(log, rows) for rows in selection.batches()),
        form=request.GET["export"],
        # What was typed as an object's id may be anything, and a log row is for ever.
        filters={name: str(value)[:36] for name, value in filters.items() if value},
        user_id=user_id,
    )


def unnamed(kind: str, key: str) -> str:
    match kind:
        case "system":
            return _("The server")
        case "anonymous":
            return _("An anonymous visitor")
        case "agent":
            return _("Deleted agent %(id)s") % {"id": key[:8]}
    return _("Deleted person %(id)s") % {"id": key[:8]}


def _shortened(text: str) -> str:
    """For a list. The row's own page, and every download, have it whole."""
    return _FRACTION_OF_A_SECOND.sub("", _ID_OR_DIGEST.sub(r"\1…", text))


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{key}: {_plain(inner)}' for key, inner in value.items())})"
    return " ".join(map(_plain, value)) if isinstance(value, list) else str(value)
