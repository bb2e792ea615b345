"""Who is calling the API: the holder of a bearer token, or a signed-in browser."""

from uuid import UUID

from django.contrib.sessions.models import Session
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.request import Request

from accounts import tokens
from accounts.logins import stored_key
from accounts.models import Token, User
from core.actors import ANONYMOUS, Actor

_LOGIN = "login:"


def actor_of(request: HttpRequest) -> Actor:
    """The actor behind a page request."""
    user = request.user
    if not isinstance(user, User):
        return ANONYMOUS
    credential = f"{_LOGIN}{user.id}:{stored_key(request.session.session_key)}"
    return Actor("user", user.id, full_access=True, is_admin=user.is_superuser, credential=credential)


def still_valid(credentials: set[str]) -> set[str]:
    """Those of `credentials` that would still be let in."""
    logins = {name: name.split(":")[1:] for name in credentials if name.startswith(_LOGIN)}
    live = Token.objects.filter(
        Q(user__is_active=True) | Q(agent__is_active=True, agent__maker__is_active=True),
        id__in=credentials - logins.keys(),
    )
    valid = {str(token_id) for token_id in live.values_list("id", flat=True)}
    if logins:
        users, keys = zip(*logins.values(), strict=True)
        active = set(User.objects.filter(id__in=users, is_active=True).values_list("id", flat=True))
        sessions = set(
            Session.objects.filter(pk__in=keys, expire_date__gt=timezone.now()).values_list("pk", flat=True)
        )
        valid |= {name for name, (user, key) in logins.items() if UUID(user) in active and key in sessions}
    return valid


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Actor, None] | None:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        return (tokens.authenticate(token.strip()), None) if scheme.lower() == "bearer" else None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class CookieAuthentication(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[Actor, None] | None:
        return (actor_of(request._request), None) if super().authenticate(request) else None
