"""The share page. It needs no script and no vault key."""

import secrets
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.translation import get_language, gettext
from django.views.decorators.http import require_GET

from accounts.authentication import BearerAuthentication, actor_of
from conversations.api import RoundsQuery
from conversations.changes import FileChanges
from conversations.rounds import DEFAULT_ROUNDS
from core import ratelimit
from core.actors import ANONYMOUS, Actor
from core.api import validated
from core.fields import CountField
from hashee_sdk.errors import HasheeError
from shares import transcript, viewing
from shares.keys import Token

_COOKIE = "share_return"
_SIGN_IN_SECONDS = 15 * 60
_CURSORS = ("roundLimit", "beforeMessageId", "afterMessageId")


class PageQuery(RoundsQuery):
    afterMessageId = CountField(source="after_id", default=None)  # noqa: N815


@login_not_required
@require_GET
def page(request: HttpRequest, token: str) -> HttpResponse:
    actor = _reader(request)
    if response := _shown(request, actor, token, public_only=False):
        return response
    return _to_sign_in(request, token) if actor is ANONYMOUS else _gone()


@login_not_required
@require_GET
def public_page(request: HttpRequest, token: str) -> HttpResponse:
    return _shown(request, _reader(request), token, public_only=True) or _gone()


@require_GET
def resume(request: HttpRequest, ticket: str) -> HttpResponse:
    """Where signing in comes back to."""
    token, _, cursors = request.COOKIES.get(_COOKIE, "").partition("?")
    if not Token.parse(token):
        return _gone(lapsed=_COOKIE not in request.COOKIES)
    response = redirect(f"/share/{token}{'?' if cursors else ''}{cursors}")
    response.delete_cookie(_COOKIE, path=request.path, samesite="Lax")
    return response


def _to_sign_in(request: HttpRequest, token: str) -> HttpResponse:
    """A login's `next` can end up in the database, so the token waits in a cookie: one for each tab."""
    back = f"/share/resume/{secrets.token_hex(4)}"
    response = redirect_to_login(back)
    response.set_cookie(
        _COOKIE,
        f"{token}?{urlencode(_cursors(request))}" if Token.parse(token) else "malformed",
        max_age=_SIGN_IN_SECONDS,
        path=back,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def _reader(request: Any) -> Actor:
    bearer = BearerAuthentication().authenticate(request)
    actor = bearer[0] if bearer else actor_of(request)
    ratelimit.spend(request, actor)
    if actor.kind == "agent":
        raise HasheeError("FORBIDDEN", "This page is for people.")
    return actor


def _cursors(request: HttpRequest) -> dict[str, str]:
    """Other parameters are ignored: mail and chat programs add their own to a link."""
    return {name: request.GET[name] for name in _CURSORS if request.GET.get(name)}


def _shown(request: HttpRequest, actor: Actor, token: str, *, public_only: bool) -> HttpResponse | None:
    cursors = _cursors(request)
    query = viewing.Query(**validated(PageQuery, cursors)) if cursors else viewing.Query()
    try:
        seen = viewing.view(actor=actor, token_text=token, query=query, public_only=public_only)
    except HasheeError as error:
        if error.code == "SHARE_NOT_FOUND":
            return None
        raise
    return HttpResponse(render_to_string("shares/page.html", _context(seen, query)))


def _context(seen: viewing.View, query: viewing.Query) -> dict[str, Any]:
    session, share, messages = (seen.payload[part] for part in ("session", "share", "messages"))
    changes = FileChanges()
    changes.add(change for message in messages for change in message["fileChanges"])
    size = "" if query.rounds == DEFAULT_ROUNDS else f"&roundLimit={query.rounds}"
    earlier = seen.payload["nextBeforeMessageId"]
    return {
        "language": get_language(),
        "title": session["title"].strip() or gettext("Untitled"),
        "agent": session["agentName"],
        "is_side_task": session["sessionType"] == "SIDE_TASK",
        "began": f"{session['createdAt']:%Y-%m-%d}",
        "shared_by": share["sharedBy"],
        "expires": share["expiresAt"] and f"{share['expiresAt']:%Y-%m-%d %H:%M} UTC",
        "transcript": transcript.render(
            messages, person=share["sharedBy"], agent=session["agentName"] or gettext("Assistant")
        ),
        "changes": transcript.render_changes(list(changes.by_path.values())),
        "earlier": earlier and f"?beforeMessageId={earlier}{size}",
        "start": f"?afterMessageId=0{size}",
        "later": seen.later_after_id is not None and f"?afterMessageId={seen.later_after_id}{size}",
    }


def _gone(*, lapsed: bool = False) -> HttpResponse:
    """Drawn without the request, so that it is the same for every link and every reader."""
    context = {"language": get_language(), "lapsed": lapsed}
    return HttpResponse(render_to_string("shares/gone.html", context), status=404)
