"""The pages of agents. All but making and connecting one work without a script or the vault key."""

from collections import Counter
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from accounts import agents, selectors
from accounts.authentication import actor_of
from conversations.selectors import latest_session_id
from core.links import absolute_url
from grants import holdings
from grants.selectors import live_scopes, open_requests
from portal import workflows

PAST_GRANTS_ON_A_PAGE = 10


@require_safe
def agent_list(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    connected = set(selectors.relations_of(actor).filter(ended_at=None).values_list("agent_id", flat=True))
    live = live_scopes(timezone.now()).filter(grant__user_id=actor.id)
    held = Counter(live.values_list("grant__agent_id", flat=True))
    rows = [(agent, agent.id in connected, held[agent.id]) for agent in selectors.agents_of(actor)]
    return render(request, "agents/list.html", {"rows": rows})


@require_safe
def new_agent(request: HttpRequest) -> HttpResponse:
    return render(request, "agents/new.html", {"base_url": _base_url(request)})


@require_safe
def agent_details(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    actor, now = actor_of(request), timezone.now()
    agent = get_object_or_404(selectors.agents_of(actor), id=agent_id)
    relation = selectors.relations_of(actor).filter(agent_id=agent_id).first()
    past = Paginator(holdings.ended(actor, now, agent_id), PAST_GRANTS_ON_A_PAGE).get_page(
        request.GET.get("past")
    )
    context = {
        "agent": agent,
        "mine": agent.maker_id == actor.id,
        "relation": relation,
        "connected": relation and not relation.ended_at,
        "session_id": latest_session_id(actor.id, agent_id),
        "waiting": open_requests(actor, now).filter(agent_id=agent_id),
        "holdings": holdings.live(actor, now, agent_id),
        "chart": holdings.chart(actor, now, agent_id),
        "past": holdings.with_use(past, now),
        "past_page": past,
        "base_url": _base_url(request),
    }
    return render(request, "agents/details.html", context)


@require_safe
def connect(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    return render(request, "agents/connect.html", {"agent": selectors.agent_by_id(agent_id)})


@require_POST
def rotate_token(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    token = agents.rotate_agent_token(actor=actor_of(request), agent_id=agent_id)
    # No redirect: a message would carry the token through a cookie or the database.
    return render(request, "agents/token.html", {"agent": selectors.agent_by_id(agent_id), "token": token})


@require_POST
def switch(request: HttpRequest, agent_id: UUID, active: bool) -> HttpResponse:
    agents.set_agent_active(actor=actor_of(request), agent_id=agent_id, active=active)
    messages.success(
        request, gettext("The agent is enabled.") if active else gettext("The agent is disabled.")
    )
    return redirect("agent", agent_id)


@require_POST
def end_relation(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    workflows.end_relation(actor=actor_of(request), agent_id=agent_id)
    messages.success(
        request, gettext("Disconnected. The agent can no longer write to you or read your data.")
    )
    return redirect("agent", agent_id)


def _base_url(request: HttpRequest) -> str:
    return absolute_url("/", request).rstrip("/")
