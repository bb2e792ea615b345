"""A browser left signed in must not be enough to take over an account, or to destroy it."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.account.internal.flows.login import get_authentication_records
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse

View = Callable[..., HttpResponse]
RECENT_S = 300


def recently_signed_in(view: View) -> View:
    """Signing in counts, if it was minutes ago."""
    return _guarded(view, lambda request, proof: True)


def just_confirmed(view: View) -> View:
    """For what cannot be undone. Without a password, signing in afresh is the only way to confirm."""
    return _guarded(
        view, lambda request, proof: proof.get("reauthenticated") or not request.user.has_usable_password()
    )


def _guarded(view: View, counts: Callable[[Any, dict[str, Any]], object]) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        proofs = get_authentication_records(request, request.user)
        if any(time.time() - proof["at"] < RECENT_S and counts(request, proof) for proof in proofs):
            return view(request, *args, **kwargs)
        # Not allauth's decorator: that keeps the whole request, cookies and all, in the database meanwhile.
        return redirect_to_login(request.path, "reauthenticate")

    return guarded
