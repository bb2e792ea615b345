"""Pages for sealed records. The server draws only their frame; the browser decrypts and fills it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_http_methods, require_safe

from accounts import people, selectors
from accounts.authentication import actor_of
from hashee_sdk import limits


class PublicProfileForm(forms.Form):
    display_name = forms.CharField(
        label=gettext_lazy("Display name"), max_length=limits.NAME_CHARS, required=False
    )
    bio = forms.CharField(
        label=gettext_lazy("About you"),
        max_length=limits.REASON_CHARS,
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )


@require_safe
def records(request: HttpRequest, kind: str, collection: str) -> HttpResponse:
    return render(request, f"vault/{kind}s.html", {"kind": kind, "collection": collection})


@require_http_methods(["GET", "HEAD", "POST"])
def profile(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    form = PublicProfileForm(request.POST or None, initial=selectors.public_profile(actor.id))
    if form.is_valid():
        people.update_public_profile(actor=actor, **form.cleaned_data)
        messages.success(request, gettext("Saved."))
        return redirect("profile")
    return render(request, "vault/profile.html", {"form": form})
