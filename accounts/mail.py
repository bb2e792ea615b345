"""The two mails that the server can send, and the address that they go to."""

import logging
import threading

from django.core import signing
from django.core.mail import send_mail
from django.db import connection
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _

from accounts import passwords
from accounts.locks import changing
from accounts.models import ResetLink, User
from audit.services import record
from core.actors import Actor
from core.links import absolute_url
from hashee_sdk.errors import HasheeError

logger = logging.getLogger(__name__)

_CONFIRM_WITHIN_S = 86_400


def ask_to_confirm(*, user: User, address: str) -> None:
    """An address counts only once confirmed, so that a slip of the finger mails no stranger a reset link."""
    path = reverse("confirm_email", args=[signing.dumps(address, salt=_salt(user))])
    if not _send(address, _("Confirm your address for Hashee"), "confirm", user, path):
        raise HasheeError("UNAVAILABLE", "The mail could not be sent. Try again later, or tell an admin.")


def address_in(token: str, user: User) -> str | None:
    try:
        return str(signing.loads(token, salt=_salt(user), max_age=_CONFIRM_WITHIN_S))
    except signing.BadSignature:
        return None


def set_address(*, actor: Actor, address: str) -> None:
    """An empty one removes it."""
    with changing(actor.id):
        User.objects.filter(id=actor.id).update(email=address)
        ResetLink.objects.filter(user_id=actor.id, mailed=True).delete()
        record(actor, "UPDATE" if address else "DELETE", "email", actor.id, user_id=actor.id)


def offer_reset(name_or_address: str) -> None:
    """On a thread of its own, so that the time an answer takes does not tell whether the account exists."""
    threading.Thread(target=_mail_links, args=[name_or_address, translation.get_language()]).start()


def _mail_links(name_or_address: str, language: str) -> None:
    named = Q(username__iexact=name_or_address) | Q(email__iexact=name_or_address)
    try:
        with translation.override(language):
            for user in User.objects.filter(named, is_active=True).exclude(email=""):
                _send(
                    user.email,
                    _("Reset your Hashee password"),
                    "reset",
                    user,
                    passwords.link_to_mail(user.id),
                )
    finally:
        connection.close()


def _send(address: str, subject: str, template: str, user: User, path: str) -> bool:
    # Never the request's own host, which whoever asks can choose.
    facts = {"username": user.username, "url": absolute_url(path)}
    try:
        send_mail(subject, render_to_string(f"accounts/mail_{template}.txt", facts), None, [address])
    except OSError:
        logger.exception("A mail could not be sent")
        return False
    return True


def _salt(user: User) -> str:
    return f"confirm address {user.id} {user.email} {user.get_session_auth_hash()}"
