"""The home page, which says who can see what right now, and the notifications."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.authentication import actor_of
from accounts.selectors import agents_of, relations_of
from events import selectors as events
from events.services import mark_notifications_read
from grants import holdings, wording
from grants.selectors import open_requests
from vault.selectors import last_change

NOTIFICATIONS_ON_A_PAGE = 50


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    actor, now = actor_of(request), timezone.now()
    held = holdings.live(actor, now)
    connected = agents_of(actor).filter(id__in=relations_of(actor).filter(ended_at=None).values("agent_id"))
    agents = [(agent, [holding for holding in held if holding.agent_id == agent.id]) for agent in connected]
    context = {
        "waiting": open_requests(actor, now),
        "agents": sorted(agents, key=lambda row: not row[1]),
        "links": [],
        "has_data": last_change(actor.id) > 0,
    }
    return render(request, "portal/home.html", context)


@require_safe
def notifications(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    page = Paginator(events.notifications(actor), NOTIFICATIONS_ON_A_PAGE).get_page(request.GET.get("page"))
    names = dict(agents_of(actor).values_list("id", "name"))
    rows = [
        {
            "notification": each,
            "name": names.get(each.sender_id),
            "prompts": [
                wording.prompt(scope) for scope in each.payload.get("scopes") or [each.payload["scope"]]
            ],
        }
        for each in page
    ]
    if rows:
        mark_notifications_read(actor=actor, through=page[0].id)
    return render(request, "portal/notifications.html", {"rows": rows, "page": page})
