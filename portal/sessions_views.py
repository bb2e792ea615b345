"""The owner's pages for sessions. They are frames: titles and messages are opened in the browser."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.authentication import actor_of
from accounts.selectors import is_connected, relations_of
from conversations.selectors import own_session
from core.links import absolute_url
from hashee_sdk import limits
from shares.api import DEFAULT_PUBLIC_DAYS
from shares.selectors import live_links, public_links_enabled


@require_safe
def session_list(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    connected = relations_of(actor).filter(ended_at=None, agent__is_active=True)
    context = {
        "agents": connected.order_by("agent__name").values_list("agent_id", "agent__name"),
        "shared": list(live_links(actor, timezone.now()).values_list("session_id", flat=True)),
    }
    return render(request, "sessions/list.html", context | _for_sharing(request))


@require_safe
def conversation(request: HttpRequest, session_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    session = own_session(actor, session_id)
    context = {
        "session": session,
        "can_send": not session.agent_id or is_connected(actor.id, session.agent_id),
        "is_shared": live_links(actor, timezone.now()).filter(session=session).exists(),
    }
    return render(request, "sessions/conversation.html", context | _for_sharing(request))


def _for_sharing(request: HttpRequest) -> dict[str, Any]:
    return {
        "base_url": absolute_url("/", request),
        "public_links": public_links_enabled(),
        "default_days": DEFAULT_PUBLIC_DAYS,
        "most_days": limits.PUBLIC_LINK_DAYS,
    }
