"""Where django-allauth asks the project."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import LoginStage
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac
from nacl.exceptions import CryptoError
from nacl.secret import Aead

from accounts import second_factor
from accounts.models import User
from core.ratelimit import client_address
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.primitives import b64, unb64


class SecondStep(LoginStage):  # type: ignore[misc]
    """In place of allauth's own, which loads WebAuthn into every process: 11 MiB each."""

    key = urlname = "second_step"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        return redirect(self.urlname) if second_factor.is_on(self.login.user.id) else None, True


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False  # Accounts come from `accounts.invitations`.

    def get_client_ip(self, request: HttpRequest) -> str:
        return client_address(request)

    def get_login_stages(self) -> list[str]:
        return ["accounts.adapters.SecondStep"]

    def is_ajax(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """All that it would say here is "signed in" and "signed out"."""


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    """Keeps TOTP secrets and recovery codes under the secret key, which is not in the database."""

    def get_totp_label(self, user: User) -> str:
        return f"{user.username}@{self.request.get_host().partition(':')[0]}"

    def encrypt(self, text: str) -> str:
        return b64(_cipher().encrypt(text.encode()))

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return _cipher().decrypt(unb64(encrypted_text)).decode()
        except CryptoError:
            raise HasheeError(
                "CONFLICT",
                "The server's secret key has changed, so your codes cannot be checked. "
                "Ask an admin for a reset link that turns two-step sign-in off.",
            ) from None


def _cipher() -> Aead:
    return Aead(salted_hmac("hashee second factor", "v1", settings.SECRET_KEY, algorithm="sha256").digest())
