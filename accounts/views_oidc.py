"""Signing in through an OpenID Connect provider. Imported only if one is configured.

django-allauth speaks the protocol. What a proven identity then leads to is decided here.
"""

import logging
import time
from typing import Any, NoReturn

from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.providers.openid_connect import views as protocol
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST
from requests import RequestException

from accounts import identities
from accounts.authentication import actor_of
from accounts.forms import UsernameForm, posted
from accounts.recency import RECENT_S, recently_signed_in
from accounts.tokens import digest_of
from accounts.views_entry import limited, sign_in

logger = logging.getLogger(__name__)

PROVIDER = "oidc"
_NEWCOMER = "oidc_newcomer"


@login_not_required
@require_POST
@limited("login")
def start(request: HttpRequest) -> HttpResponse:
    token = request.POST.get("invitation")
    # Someone who is signed in is confirming who they are: a session at the provider is not enough.
    asks = {"prompt": "login"} if request.user.is_authenticated else {}
    return _leave(request, "login", {"invitation": digest_of(token) if token else ""}, asks)


@recently_signed_in
def link(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":  # Back from confirming who they are.
        return redirect("security")
    return _leave(request, "connect", {"user": str(request.user.pk)}, {})


@recently_signed_in
def unlink(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        identities.unlink(actor=actor_of(request))
    return redirect("security")


@login_not_required
@require_GET
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    response: HttpResponse = protocol.callback(request, provider_id)
    return response


@login_not_required
def choose_name(request: HttpRequest) -> HttpResponse:
    newcomer = request.session.get(_NEWCOMER)
    if not newcomer or time.time() - newcomer["at"] > 3 * RECENT_S:
        return redirect("account_login")
    form = UsernameForm(posted(request), initial={"username": newcomer["name"]})
    if not form.is_valid():
        return render(request, "accounts/sign_up.html", {"form": form})
    user = identities.sign_up(
        subject=newcomer["subject"], invitation_digest=newcomer["invitation"], **form.cleaned_data
    )
    return sign_in(request, user, "oidc")


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        raise ImmediateHttpResponse(_arrive(request, sociallogin))

    def on_authentication_error(self, request: HttpRequest, *args: Any, **facts: Any) -> NoReturn:
        raise ImmediateHttpResponse(_failed(request, facts.get("exception")))


def _leave(request: HttpRequest, process: str, data: dict[str, str], asks: dict[str, str]) -> HttpResponse:
    provider = get_adapter().get_provider(request, PROVIDER)
    try:
        url = provider.redirect(request, process, get_next_redirect_url(request), data, auth_params=asks).url
    except (RequestException, KeyError) as error:
        return _failed(request, error)
    # A page, since the policy `form-action 'self'` forbids a form to be redirected to another site.
    response = render(request, "accounts/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


def _arrive(request: HttpRequest, proven: Any) -> HttpResponse:
    subject, data = proven.account.uid, proven.state["data"]
    if proven.state["process"] == "connect":
        if data["user"] != str(request.user.pk):
            return _failed(request, None)
        identities.link(actor=actor_of(request), subject=subject)
        messages.success(request, _("Linked."))
        return redirect("security")
    if user := identities.user_with(subject):
        return sign_in(request, user, "oidc", proven.state.get("next") or "/")
    if not identities.may_sign_up(data["invitation"]):
        return render(request, "accounts/not_invited.html", status=403)
    request.session[_NEWCOMER] = {"subject": subject, "name": proven.user.username, "at": time.time(), **data}
    return redirect("oidc_choose_name")


def _failed(request: HttpRequest, error: Exception | None) -> HttpResponse:
    if error:
        logger.warning("Signing in through the OpenID Connect provider failed", exc_info=error)
    return render(request, "accounts/oidc_failed.html", status=401)
