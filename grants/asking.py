"""A request's life: asked, then answered, or lapsed."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from accounts.locks import Change, changing
from accounts.selectors import require_connected
from audit.services import record
from conversations.models import Session
from conversations.selectors import latest_session_id, session_for
from core.actors import SYSTEM, Actor
from events import outbox
from events.services import mark_answered
from grants import selectors
from grants.models import GrantRequest, RequestStatus
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError


def ask(
    *,
    actor: Actor,
    user_id: UUID | None,
    conversation_id: UUID | None,
    artifact_id: str,
    scopes: list[dict[str, Any]],
    timeout_s: int,
    **words: str,
) -> GrantRequest:
    """Without a conversation, the card goes to the latest one. Repeating an artifact gives back its request."""
    if conversation_id:
        owner_id = session_for(actor, conversation_id).owner_id
        if user_id not in (None, owner_id):
            raise HasheeError("INVALID_REQUEST", "conversation_id: It is another person's than user_id.")
        user_id = owner_id
    if not user_id:
        raise HasheeError("INVALID_REQUEST", "conversation_id: Give it, or user_id.")
    require_connected(user_id, actor.id)  # Before the lock too, so that a stranger cannot hold it.
    with changing(user_id) as change:
        require_connected(user_id, actor.id)
        session_id = conversation_id or latest_session_id(user_id, actor.id)
        session = Session.objects.filter(id=session_id).first() if session_id else None
        request, created = GrantRequest.objects.get_or_create(
            agent_id=actor.id,
            artifact_id=artifact_id,
            defaults={
                "user_id": user_id,
                "session": session,
                "after_message_id": session.last_position if session else 0,
                "scopes": scopes,
                "created_at": change.now,
                "expires_at": change.now + timedelta(seconds=timeout_s),
                **words,
            },
        )
        if not created:
            if (request.user_id, request.scopes) != (user_id, scopes):
                raise HasheeError(
                    "CONFLICT", "artifact_id: An earlier request with this id asked for something else."
                )
            return request
        if selectors.open_requests(actor, change.now).filter(user_id=user_id).count() > limits.OPEN_REQUESTS:
            message = f"At most {limits.OPEN_REQUESTS} requests may wait for one person's answer."
            raise HasheeError("RATE_LIMITED", message, retry_after=60)
        asked = [scope["id"] for scope in scopes]
        record(actor, "CREATE", "grant.request", request.id, user_id=user_id, agent_id=actor.id, scopes=asked)
        outbox.notify(user_id, "system.grant_requested", actor.id, scopes=asked, **_where(request))
        return request


def pending(request: GrantRequest, now: datetime) -> GrantRequest:
    if request.status_at(now) != RequestStatus.PENDING:
        raise HasheeError("REQUEST_CLOSED", "This request has been answered, or has lapsed.")
    return request


def refuse(actor: Actor, request: GrantRequest, reason: str, status: str = RequestStatus.REJECTED) -> None:
    request.reject_reason = reason
    record(
        actor,
        "UPDATE",
        "grant.request",
        request.id,
        user_id=request.user_id,
        agent_id=request.agent_id,
        status=status,
    )
    answer(request, status, "timeout" if status == RequestStatus.LAPSED else "reject", {"reason": reason})


def refuse_all(change: Change, actor: Actor, agent_id: UUID | None, reason: str) -> None:
    pending = GrantRequest.objects.filter(user=change.owner, status=RequestStatus.PENDING)
    for request in pending.filter(agent_id=agent_id) if agent_id else pending:
        refuse(actor, request, reason)


def answer(request: GrantRequest, status: str, action: str, payload: dict[str, Any]) -> None:
    """Close the request, and tell both sides. The caller holds the owner's lock."""
    request.status = status
    request.save(update_fields=["status", "reject_reason"])
    if status != RequestStatus.LAPSED:
        mark_answered(user_id=request.user_id, request_id=request.id)
    response = {"ref_artifact": request.artifact_id, "action": action, "payload": payload, **_where(request)}
    outbox.emit(request.agent_id, "artifact_response", request.user_id, **response)
    outbox.emit(request.user_id, "request.closed", request.user_id, status=status, **_where(request))


def lapse_due() -> None:
    due = GrantRequest.objects.filter(status=RequestStatus.PENDING, expires_at__lte=timezone.now())
    for request_id, user_id in due.values_list("id", "user_id")[: limits.BATCH_ITEMS]:
        with changing(user_id):
            # Asked again under the lock: another node may have been first.
            if request := due.filter(id=request_id).first():
                refuse(SYSTEM, request, "timeout", RequestStatus.LAPSED)


def _where(request: GrantRequest) -> dict[str, Any]:
    return {"request_id": request.id, "agent_id": request.agent_id, "conversation_id": request.session_id}
