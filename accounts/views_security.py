"""The settings pages for signing in, and for personal tokens."""

from base64 import b64encode
from typing import Any
from uuid import UUID

from allauth.mfa.adapter import get_adapter
from allauth.mfa.totp.internal.auth import clear_totp_secret
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from accounts import forms, identities, logins, mail, passwords, second_factor, selectors, tokens
from accounts.authentication import actor_of
from accounts.forms import posted
from accounts.recency import just_confirmed, recently_signed_in
from accounts.views_entry import limited
from core.links import absolute_url


@require_safe
def security(request: HttpRequest) -> HttpResponse:
    user_id = actor_of(request).id
    facts = {
        "second_factor": second_factor.is_on(user_id),
        "codes_left": second_factor.codes_left(user_id),
        "sends_mail": settings.HASHEE_SENDS_MAIL,
        "linked": identities.is_linked(user_id),
    }
    return render(request, "accounts/security.html", facts)


@just_confirmed
def change_password(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    form = forms.NewPasswordForm(posted(request), user=selectors.user_of(actor))
    if not form.is_valid():
        return render(request, "accounts/change_password.html", {"form": form})
    password = form.cleaned_data["password1"]
    passwords.change_password(actor=actor, password=password, own_login=request.session.session_key)
    request.user.refresh_from_db()  # type: ignore[union-attr]
    update_session_auth_hash(request, request.user)  # type: ignore[arg-type]
    return _done(request, _("Your password has changed, and your other browsers are signed out."))


@require_POST
def sign_out_elsewhere(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    logins.end_for(actor=actor, user_id=actor.id, but=request.session.session_key)
    return _done(request, _("Your other browsers are signed out."))


@recently_signed_in
@limited("manage_email")
def change_email(request: HttpRequest) -> HttpResponse:
    if not settings.HASHEE_SENDS_MAIL:
        raise Http404
    user = selectors.user_of(actor_of(request))
    form = forms.EmailForm(posted(request), initial={"address": user.email})
    if not form.is_valid():
        return render(request, "accounts/change_email.html", {"form": form})
    if address := form.cleaned_data["address"]:
        mail.ask_to_confirm(user=user, address=address)
        return _done(request, _("Follow the link that we have sent to %(address)s.") % {"address": address})
    mail.set_address(actor=actor_of(request), address="")
    return _done(request, _("Your address has been removed."))


@require_safe
def confirm_email(request: HttpRequest, token: str) -> HttpResponse:
    """A GET may do this: it takes both the person's login and a signature that only their mailbox has."""
    if not (address := mail.address_in(token, selectors.user_of(actor_of(request)))):
        return render(request, "accounts/dead_link.html", status=404)
    mail.set_address(actor=actor_of(request), address=address)
    return _done(request, _("Your address is confirmed."))


@recently_signed_in
def set_up_second_factor(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    if second_factor.is_on(actor.id):
        return render(request, "accounts/second_factor_manage.html")
    form = forms.FirstCodeForm(posted(request), user=request.user)
    if form.is_valid():
        codes = second_factor.turn_on(actor=actor, secret=form.secret)
        clear_totp_secret(request)
        return render(request, "accounts/recovery_codes.html", {"codes": codes})
    adapter = get_adapter()
    picture = adapter.build_totp_svg(adapter.build_totp_url(request.user, form.secret))
    return render(
        request, "accounts/second_factor.html", {"form": form, "qr": b64encode(picture.encode()).decode()}
    )


@recently_signed_in
def new_recovery_codes(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("second_factor")
    codes = second_factor.renew_recovery_codes(actor=actor_of(request))
    return render(request, "accounts/recovery_codes.html", {"codes": codes})


@recently_signed_in
def turn_off_second_factor(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("second_factor")
    second_factor.turn_off(actor=actor_of(request))
    return _done(request, _("Two-step sign-in is off."))


@require_safe
def token_list(request: HttpRequest) -> HttpResponse:
    shown = selectors.personal_tokens(actor_of(request))
    facts: dict[str, Any] = {
        "tokens": shown.values("id", "name", "full_access", "created_at", "last_used_at")
    }
    return render(request, "accounts/tokens.html", facts)


@recently_signed_in
def new_token(request: HttpRequest) -> HttpResponse:
    actor, form = actor_of(request), forms.TokenForm(posted(request))
    if not form.is_valid():
        return render(request, "accounts/new_token.html", {"form": form})
    # Shown in this very answer: a redirect would have to keep it in a cookie or the database meanwhile.
    token = tokens.create_personal_token(actor=actor, user_id=actor.id, **form.cleaned_data)
    url = absolute_url("/", request).removesuffix("/")
    return render(request, "accounts/token_made.html", {"token": token, "url": url})


@require_POST
def revoke_token(request: HttpRequest, token_id: UUID) -> HttpResponse:
    tokens.revoke_personal_token(actor=actor_of(request), token_id=token_id)
    messages.success(request, _("The token has been revoked."))
    return redirect("tokens")


def _done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("security")
