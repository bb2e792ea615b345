"""A person's own log rows, and the proofs that they are in the tree."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from audit import proofs, sealing
from audit.browsing import Selection
from audit.models import Epoch, GrantAccessLog
from core.api import ApiView
from core.envelope import ok
from core.fields import CountField, Shape
from core.schema import describe
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.transparency.leaves import ACCESS_LOG, AUDIT_LOG


class LogPageQuery(Shape):
    limit = CountField(min_value=1, max_value=limits.PAGE_ITEMS, default=100)
    cursor = serializers.UUIDField(default=None)
    order = serializers.ChoiceField(["oldest", "newest"], default="oldest")


class AccessLogQuery(LogPageQuery):
    agent_id = serializers.UUIDField(required=False)
    scope = serializers.CharField(required=False, max_length=limits.NAME_CHARS)
    action = serializers.ChoiceField(GrantAccessLog.Action.values, required=False)


class ConsistencyQuery(Shape):
    old_size = CountField(min_value=1)
    size = CountField(min_value=1)


class ProofsBody(Shape):
    size = CountField()
    ids = serializers.ListField(child=serializers.UUIDField(), max_length=limits.PAGE_ITEMS)


def _page_of(log: str, *, limit: int, cursor: UUID | None, order: str, **values: Any) -> HttpResponse:
    page = Selection(log, values).page(limit, after=cursor, newest_first=order == "newest")
    return ok({"rows": page.rows, "next_cursor": page.next})


class AccessLogView(ApiView):
    @describe(query=AccessLogQuery)
    def get(self, request: Request) -> HttpResponse:
        """The rows of all your grants."""
        return _page_of(ACCESS_LOG, user_id=self.actor.id, **self.query(AccessLogQuery))


class GrantLogView(ApiView):
    @describe(query=AccessLogQuery)
    def get(self, request: Request, grant_id: UUID) -> HttpResponse:
        """The rows of one grant."""
        query = self.query(AccessLogQuery)
        mine: dict[str, Any] = {"grant_id": grant_id, "user_id": self.actor.id}
        if not Selection(ACCESS_LOG, mine).page(1).rows:
            raise HasheeError("GRANT_NOT_FOUND", "You have no such grant.")
        return _page_of(ACCESS_LOG, **mine, **query)


class AuditLogView(ApiView):
    @describe(query=LogPageQuery)
    def get(self, request: Request) -> HttpResponse:
        """The audit rows that concern your data or account."""
        return _page_of(AUDIT_LOG, user_id=self.actor.id, **self.query(LogPageQuery))


class CheckpointView(ApiView):
    def get(self, request: Request) -> HttpResponse:
        """A signed checkpoint that covers every row written before this request."""
        sealing.checkpoint()
        *earlier, epoch = Epoch.objects.order_by("number")
        restarts = [
            {"started_at": each.started_at, "start_size": each.start_size} for each in [*earlier, epoch][1:]
        ]
        return ok({"checkpoint": epoch.checkpoint, "verifier_key": epoch.verifier_key, "restarts": restarts})


class ConsistencyView(ApiView):
    @describe(query=ConsistencyQuery)
    def get(self, request: Request) -> HttpResponse:
        """Proof that the tree of `size` entries extends the one of `old_size`."""
        return ok({"proof": proofs.of_consistency(**self.query(ConsistencyQuery))})


class ProofsView(ApiView):
    @describe(body=ProofsBody)
    def post(self, request: Request) -> HttpResponse:
        """For each of `ids` that is your row and in the tree of `size` entries, proof that it is."""
        return ok({"proofs": proofs.of_inclusion(actor=self.actor, **self.body(ProofsBody))})
