"""The ways in. django-allauth has the sign-in page itself."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.internal.decorators import login_stage_required
from allauth.account.internal.flows.login import perform_login, record_authentication
from allauth.account.models import Login
from allauth.account.utils import get_next_redirect_url
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts import forms, invitations, mail, passwords
from accounts.adapters import SecondStep
from accounts.forms import posted
from accounts.models import User
from accounts.recency import View
from accounts.tokens import digest_of
from hashee_sdk.errors import HasheeError


def spend(request: HttpRequest, action: str, key: str | None = None) -> None:
    """Count a POST against one of allauth's limits, which all workers and nodes share."""
    if not ratelimit.consume(request, action=action, key=key):
        raise HasheeError("RATE_LIMITED", "Too many attempts. Wait a few minutes.", retry_after=60)


def limited(action: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def within_limit(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            spend(request, action)
            return view(request, *args, **kwargs)

        return within_limit

    return decorate


def sign_in(request: HttpRequest, user: User, method: str, then: str = "/") -> HttpResponse:
    """Through allauth, which turns away a disabled account and asks for the second step."""
    logout(request)
    record_authentication(request, user, method)
    response: HttpResponse = perform_login(request, Login(user=user, redirect_url=then))
    return response


@login_not_required
@limited("signup")
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    if not (invited := invitations.usable(digest_of(token))):
        return render(request, "accounts/dead_link.html", status=404)
    form = forms.SignUpForm(posted(request))
    if not form.is_valid():
        facts = {"form": form, "makes_admin": invited.makes_admin, "invitation": token}
        return render(request, "accounts/sign_up.html", facts)
    name, password = form.cleaned_data["username"], form.cleaned_data["password1"]
    user = invitations.accept(digest=invited.digest, username=name, password=password)
    return sign_in(request, user, "password")


@login_stage_required(stage=SecondStep.key, redirect_urlname="account_login")  # type: ignore[untyped-decorator]
def second_step(request: Any) -> HttpResponse:
    stage = request._login_stage
    if not stage.login.user.is_active:
        return redirect("account_inactive")
    form = forms.CodeForm(posted(request), user=stage.login.user)
    if not form.is_valid():
        return render(request, "accounts/second_step.html", {"form": form})
    form.save()
    response: HttpResponse = stage.exit()
    return response


def reauthenticate(request: HttpRequest) -> HttpResponse:
    form = forms.CurrentPasswordForm(posted(request), user=request.user)
    if not form.is_valid():
        return render(request, "accounts/reauthenticate.html", {"form": form})
    record_authentication(request, request.user, "password", reauthenticated=True)
    return redirect(get_next_redirect_url(request) or "security")


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = forms.ForgottenForm(posted(request)) if settings.HASHEE_SENDS_MAIL else None
    if form and form.is_valid():
        spend(request, "reset_password", form.cleaned_data["name"].lower())
        mail.offer_reset(form.cleaned_data["name"])
        messages.success(request, _("If that account has an email address, a link is on its way there."))
        return redirect("account_login")
    return render(request, "accounts/forgot_password.html", {"form": form})


@login_not_required
@limited("reset_password_from_key")
def reset_password(request: HttpRequest, token: str) -> HttpResponse:
    if not (link := passwords.usable(digest_of(token))):
        return render(request, "accounts/dead_link.html", status=404)
    form = forms.NewPasswordForm(posted(request), user=link.user)
    if not form.is_valid():
        return render(request, "accounts/reset_password.html", {"form": form, "username": link.user.username})
    passwords.reset_password(link=link, password=form.cleaned_data["password1"])
    get_adapter()._delete_login_attempts_cached_email(request, username=link.user.username)
    return sign_in(request, User.objects.get(id=link.user_id), "password")
