"""The two things that cannot be undone."""

from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts import logins
from accounts.authentication import actor_of
from accounts.forms import OwnNameForm, posted
from accounts.recency import just_confirmed
from portal import workflows


@just_confirmed
def reset_vault(request: HttpRequest) -> HttpResponse:
    form = OwnNameForm(posted(request), user=request.user)
    if not form.is_valid():
        return render(request, "accounts/reset_vault.html", {"form": form})
    workflows.reset_vault(actor=actor_of(request))
    messages.success(request, _("Your vault is empty, and all access to it has ended."))
    return redirect("home")


@just_confirmed
def delete_account(request: HttpRequest) -> HttpResponse:
    form = OwnNameForm(posted(request), user=request.user)
    if not form.is_valid():
        return render(request, "accounts/delete_account.html", {"form": form})
    actor = actor_of(request)
    workflows.delete_account(actor=actor)
    logins.end_for(actor=actor, user_id=actor.id)
    logout(request)
    messages.success(request, _("Your account has been deleted."))
    return redirect("account_login")
