"""Grants: listing, wrapping, reading and ending."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils import timezone
from rest_framework.request import Request

from accounts.selectors import require_self
from core.actors import Actor
from core.api import AGENTS, ApiView
from core.envelope import ok
from core.schema import describe
from grants import ending, reading, selectors, shapes, wrapping
from grants.models import Grant, GrantScope, ScopeStatus

_SCOPE = ("scope", "status", "ends_at", "one_time", "since_ms", "tags", "ended_at", "ended_by", "key_box")
_PARTIES = ("user_id", "user__box_key", "user__sign_key", "agent_id", "agent__name")


def grants_data(grants: QuerySet[Grant]) -> list[dict[str, Any]]:
    """From rows rather than models, which cost several times as much: a person may have thousands."""
    rows = list(grants.values("id", "activated_at", "request_id", "created_at", *_PARTIES))
    scopes, now = defaultdict(list), timezone.now()
    for scope in GrantScope.objects.filter(grant__in=grants).values_list("grant_id", *_SCOPE, named=True):
        scopes[scope.grant_id].append(selectors.scope_summary(scope, now) | {"key_box": scope.key_box})
    return [_grant_data(row, scopes[row["id"]]) for row in rows if row["id"] in scopes]


def grant_data(actor: Actor, grant_id: UUID) -> dict[str, Any]:
    if not (found := grants_data(selectors.grants_of(actor).filter(id=grant_id))):
        raise selectors.grant_not_found()
    return found[0]


def _grant_data(grant: Mapping[str, Any], scopes: list[dict[str, Any]]) -> dict[str, Any]:
    statuses = {scope["status"] for scope in scopes}
    status = next(status for status in ScopeStatus if status in statuses)
    box, sign = grant["user__box_key"], grant["user__sign_key"]
    return {
        "id": grant["id"],
        "status": "wrapping" if status == ScopeStatus.ACTIVE and not grant["activated_at"] else status,
        "user_id": grant["user_id"],
        "user_keys": {"box": box, "sign": sign} if box else None,
        "agent_id": grant["agent_id"],
        "agent_name": grant["agent__name"],
        "request_id": grant["request_id"],
        "created_at": grant["created_at"],
        "scopes": scopes,
    }


class _GrantsBase(ApiView):
    def check_agent(self, agent_id: UUID | None) -> None:
        if agent_id and agent_id != self.actor.id:
            raise selectors.grant_not_found()


class GrantsView(ApiView):
    @describe(query=shapes.GrantsQuery)
    def get(self, request: Request, agent_id: UUID | None = None) -> HttpResponse:
        """Grants, the newest first, ended ones too."""
        if agent_id:
            require_self(self.actor, agent_id)
        filters = {name: value for name, value in self.query(shapes.GrantsQuery).items() if value}
        return ok(grants_data(selectors.grants_of(self.actor).filter(**filters)))


class GrantView(_GrantsBase):
    def get(self, request: Request, grant_id: UUID, agent_id: UUID | None = None) -> HttpResponse:
        """One grant, with each scope's end and status."""
        self.check_agent(agent_id)
        return ok(grant_data(self.actor, grant_id))

    @describe(query=shapes.OneScope)
    def delete(self, request: Request, grant_id: UUID, agent_id: UUID | None = None) -> HttpResponse:
        """End one scope, or all. Repeating it changes nothing."""
        self.check_agent(agent_id)
        ending.revoke(actor=self.actor, grant_id=grant_id, **self.query(shapes.OneScope))
        return ok(grant_data(self.actor, grant_id))


class HeldGrantsView(GrantsView):
    audience = AGENTS


class HeldGrantView(GrantView):
    audience = AGENTS


class DataView(_GrantsBase):
    audience = AGENTS

    @describe(query=shapes.ReadQuery)
    def get(self, request: Request, agent_id: UUID, grant_id: UUID) -> HttpResponse:
        """The logged read: sealed items, each with its wrapped key."""
        self.check_agent(agent_id)
        query = reading.Query(**self.query(shapes.ReadQuery))
        return ok(reading.read(actor=self.actor, grant_id=grant_id, query=query))


class WrapsView(ApiView):
    @describe(body=shapes.WrapExchange)
    def post(self, request: Request) -> HttpResponse:
        """Hand in wrapped keys, and get the next headers to wrap. Repeat until `work` is empty."""
        body = self.body(shapes.WrapExchange)
        work = wrapping.exchange(
            actor=self.actor,
            done=[wrapping.Wrapped(**each) for each in body["done"]],
            only_grant=body["grant_id"],
            skip={(each["grant_id"], each["scope"]) for each in body["skip"]},
        )
        return ok({"work": work})
