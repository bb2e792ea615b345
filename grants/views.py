"""Pages for answering a request and for revoking. Rejecting and revoking are plain forms, and need no key."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from accounts.authentication import actor_of
from core.api import validated
from grants import cards, ending, selectors, shapes


@require_safe
def request_page(request: HttpRequest, request_id: UUID, template: str) -> HttpResponse:
    asked = selectors.request_for(actor_of(request), request_id)
    return render(request, template, cards.card(asked, timezone.now()))


@require_POST
def reject(request: HttpRequest, request_id: UUID) -> HttpResponse:
    rejection = validated(shapes.Rejection, {"reason": request.POST.get("reason", "")})
    ending.reject(actor=actor_of(request), request_id=request_id, **rejection)
    return redirect("request", request_id)


@require_POST
def revoke(request: HttpRequest, grant_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    ending.revoke(actor=actor, grant_id=grant_id, scope_id=request.POST.get("scope"))
    messages.success(request, gettext("Revoked. The agent cannot read that any more, and has been told."))
    return redirect("agent", selectors.grant_for(actor, grant_id).agent_id)


@require_POST
def revoke_all(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    ending.revoke_for_agent(actor=actor_of(request), agent_id=agent_id)
    messages.success(
        request, gettext("Revoked. The agent cannot read any of your data now, and has been told.")
    )
    return redirect("agent", agent_id)
