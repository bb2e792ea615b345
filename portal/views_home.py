"""The home page, which says who can see what right now, and the notifications."""

from collections import defaultdict
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from accounts.authentication import actor_of
from accounts.selectors import agents_of, relations_of
from conversations.selectors import titles
from events import selectors as events
from events.services import mark_notifications_read
from grants import holdings, wording
from grants.selectors import open_requests
from hashee_sdk.formats.items import SealedItem
from shares.selectors import live_links, public_links_enabled
from shares.services import revoke_link
from vault.selectors import last_change

ROWS_ON_A_PAGE = 50


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    actor, now = actor_of(request), timezone.now()
    held = defaultdict(list)
    for holding in holdings.live(actor, now):
        held[holding.agent_id].append(holding)
    connected = agents_of(actor).filter(id__in=relations_of(actor).filter(ended_at=None).values("agent_id"))
    agents = [(agent, held[agent.id]) for agent in connected]
    links = Paginator(live_links(actor, now), ROWS_ON_A_PAGE).get_page(request.GET.get("links"))
    context = {
        "waiting": open_requests(actor, now),
        "agents": sorted(agents, key=lambda row: not row[1]),
        "links": links,
        "titles": {
            str(session_id): SealedItem(**title).to_wire()
            for session_id, title in titles([link.session_id for link in links]).items()
        },
        "public_links_enabled": public_links_enabled(),
        "has_data": last_change(actor.id) > 0,
    }
    return render(request, "portal/home.html", context)


@require_POST
def revoke_share(request: HttpRequest, session_id: UUID) -> HttpResponse:
    revoke_link(actor=actor_of(request), session_id=session_id)
    messages.success(request, gettext("Revoked. The link no longer opens."))
    return redirect("home")


@require_safe
def notifications(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    page = Paginator(events.notifications(actor), ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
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
