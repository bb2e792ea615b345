"""Asking and answering."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from rest_framework.request import Request

from core.actors import Actor
from core.api import AGENTS, PEOPLE_AND_AGENTS, ApiView
from core.envelope import ok
from core.links import absolute_url
from core.schema import describe
from grants import approving, asking, ending, selectors, shapes
from grants.api import grant_data
from grants.coverage import Reach
from grants.models import Grant, GrantRequest, RequestStatus
from hashee_sdk import limits


def request_data(http: Request, actor: Actor, request: GrantRequest, now: datetime) -> dict[str, Any]:
    status = request.status_at(now)
    if actor.kind == "agent" and status == RequestStatus.WRAPPING:
        status = RequestStatus.PENDING
    grant: Grant | None = getattr(request, "grant", None)
    return {
        "id": request.id,
        "url": absolute_url(f"/requests/{request.id}/", http),
        "status": status,
        "artifact_id": request.artifact_id,
        "user_id": request.user_id,
        "agent_id": request.agent_id,
        "agent_name": request.agent.name,
        "conversation_id": request.session_id,
        "after_message_id": request.after_message_id,
        "title": request.title,
        "reason": request.reason,
        "scopes": request.scopes,
        "created_at": request.created_at,
        "expires_at": request.expires_at,
        "grant_id": grant.id
        if grant and status in (RequestStatus.APPROVED, RequestStatus.WRAPPING)
        else None,
        "reject_reason": request.reject_reason,
    }


class RequestsView(ApiView):
    audience = PEOPLE_AND_AGENTS
    audiences = {"POST": AGENTS}

    @describe(query=shapes.RequestsQuery)
    def get(self, request: Request) -> HttpResponse:
        """Open requests, or with `status=all` the latest 1,000 of any kind."""
        query, now = self.query(shapes.RequestsQuery), timezone.now()
        found = (
            selectors.open_requests(self.actor, now)
            if query["status"] == "open"
            else selectors.requests_of(self.actor)
        )
        if query["conversation_id"]:
            found = found.filter(session_id=query["conversation_id"])
        return ok([request_data(request, self.actor, each, now) for each in found[: limits.PAGE_ITEMS]])

    @describe(body=shapes.NewRequest)
    def post(self, request: Request) -> HttpResponse:
        """Send an approval artifact. Sending the same `artifact_id` again is harmless."""
        body = self.body(shapes.NewRequest)
        artifact = body.pop("artifact")
        payload = artifact["payload"]
        asked = payload.pop("request")
        made = asking.ask(
            actor=self.actor,
            artifact_id=artifact["artifact_id"],
            title=artifact["title"],
            scopes=asked["scopes"],
            reason=asked["reason"],
            **body,
            **payload,
        )
        return ok(request_data(request, self.actor, made, timezone.now()))


class RequestView(ApiView):
    audience = PEOPLE_AND_AGENTS

    def get(self, request: Request, request_id: UUID) -> HttpResponse:
        """One request, and how it stands."""
        return ok(
            request_data(request, self.actor, selectors.request_for(self.actor, request_id), timezone.now())
        )


class CoverageView(ApiView):
    @describe(query=shapes.CoverageQuery)
    def get(self, request: Request, request_id: UUID) -> HttpResponse:
        """How many items a scope would cover today, with this look-back and these blind tags."""
        asked, query = selectors.request_for(self.actor, request_id), self.query(shapes.CoverageQuery)
        tags = b"".join(query["tag"])
        return ok(
            {
                "count": selectors.covered_today(
                    asked, query["scope"], query["lookback_days"], tags, timezone.now()
                )
            }
        )


class ApproveView(ApiView):
    @describe(body=shapes.Approval)
    def post(self, request: Request, request_id: UUID) -> HttpResponse:
        """Hand in a signed consent. `to_wrap` item keys must then go to `/v1/wraps`; a repeat resumes."""
        grant = approving.approve(actor=self.actor, request_id=request_id, **self.body(shapes.Approval))
        to_wrap = sum(
            Reach.of(scope).count(scope.wrapped_through) for scope in grant.scopes.all() if scope.key_box
        )
        return ok(grant_data(self.actor, grant.id) | {"to_wrap": to_wrap})


class RejectView(ApiView):
    @describe(body=shapes.Rejection)
    def post(self, request: Request, request_id: UUID) -> HttpResponse:
        """Turn a request down. The agent is given the reason."""
        ending.reject(actor=self.actor, request_id=request_id, **self.body(shapes.Rejection))
        return ok(None)
