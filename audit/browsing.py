"""Filtered pages of a log. Paging is by key and nothing is counted, so a late page is as quick as any."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Func, QuerySet, Subquery

from audit import rows
from audit.ids import first_id
from audit.models import AuditLog, GrantAccessLog, Leaf
from audit.rows import Row
from hashee_sdk import limits
from hashee_sdk.transparency.leaves import ACCESS_LOG, AUDIT_LOG

MODELS: dict[str, type[GrantAccessLog | AuditLog]] = {ACCESS_LOG: GrantAccessLog, AUDIT_LOG: AuditLog}
_COMMON_ACTION = {ACCESS_LOG: "read", AUDIT_LOG: "READ"}
# The indexed columns, from the one that is likely to leave the fewest rows.
_BY_NARROWNESS = (
    "id",
    "action",
    "grant_id",
    "object_id",
    "user_id",
    "actor_id",
    "agent_id",
    "scope",
    "object_type",
)


@dataclass(frozen=True, slots=True)
class Page:
    rows: list[Row]
    next: str | None
    """The `after` of the next page, if there is one."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Those rows of one log that have the given values, between two UTC days that are both included."""

    log: str
    values: Mapping[str, Any] = field(default_factory=dict)
    since: date | None = None
    until: date | None = None

    def page(self, limit: int, *, after: UUID | str | None = None, newest_first: bool = False) -> Page:
        lead = self._leading_column()
        # A grant's numbers give the true order, even where two nodes' clocks disagree.
        order = "number" if lead == "grant_id" else "id"
        found = self._matching(lead).order_by(f"-{order}" if newest_first else order)
        if after:
            edge: object = after
            if order == "number":
                edge = Subquery(
                    GrantAccessLog.objects.filter(id=after, grant_id=self.values["grant_id"]).values("number")
                )
            found = found.filter(**{f"{order}__{'lt' if newest_first else 'gt'}": edge})
        ids = list(found.values_list("id", flat=True)[: limit + 1])
        return Page(rows.fetch(self.log, ids[:limit]), str(ids[limit - 1]) if len(ids) > limit else None)

    def batches(self) -> Iterator[list[Row]]:
        """Every row, newest first."""
        after = None
        while True:
            page = self.page(limits.BATCH_ITEMS, after=after, newest_first=True)
            yield page.rows
            if not (after := page.next):
                return

    def _leading_column(self) -> str | None:
        usable = dict(self.values)
        if usable.get("action") == _COMMON_ACTION[self.log]:
            del usable["action"]  # Its index leaves those rows out.
        return next((column for column in _BY_NARROWNESS if column in usable), None)

    def _matching(self, lead: str | None) -> QuerySet[Any]:
        model = MODELS[self.log]
        found: QuerySet[Any] = model.objects.all()
        for column, value in self.values.items():
            if column != lead and connection.vendor == "sqlite":
                # SQLite keeps no statistics, and would pick any index. A plus sign rules one out.
                unindexed = Func(column, template="+%(expressions)s")
                found = found.alias(**{f"its_{column}": unindexed}).filter(**{f"its_{column}": value})
            else:
                found = found.filter(**{column: value})
        if lead == "action":
            found = found.exclude(action=_COMMON_ACTION[self.log])  # The partial index's own condition.
        if self.since:
            found = found.filter(id__gte=_first_id_of(self.since))
        if self.until and self.until < date.max:
            found = found.filter(id__lt=_first_id_of(self.until + timedelta(days=1)))
        return found


def positions(found: list[Row]) -> dict[str, int]:
    """The place in the tree of each of these rows that is sealed."""
    sealed = Leaf.objects.filter(row_id__in=[row["id"] for row in found]).values_list("row_id", "position")
    return {str(row_id): position for row_id, position in sealed}


def _first_id_of(day: date) -> UUID:
    return first_id(datetime.combine(day, time.min, UTC))
