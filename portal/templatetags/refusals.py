"""Each refusal in the reader's language. The error page and the scripts both take their words from here."""

from django import template
from django.utils.translation import gettext_lazy as _

register = template.Library()

WORDS = {
    "INVALID_REQUEST": _("That request is not valid."),
    "SESSION_KEY_REQUIRED": _("This needs your vault key."),
    "SESSION_KEY_INVALID": _("Your vault key does not open this conversation."),
    "PUBLIC_LINKS_DISABLED": _("Public links are turned off on this server."),
    "UNAUTHENTICATED": _("You are signed out. Sign in and try again."),
    "FORBIDDEN": _("You may not do this."),
    "GRANT_EXPIRED": _("This access has expired."),
    "GRANT_REVOKED": _("This access was revoked."),
    "SCOPE_NOT_GRANTED": _("This access was never granted."),
    "GRANT_NOT_FOUND": _("There is no such grant."),
    "SHARE_NOT_FOUND": _("This link does not exist, or was revoked."),
    "NOT_FOUND": _("There is nothing at this address."),
    "METHOD_NOT_ALLOWED": _("This address cannot be opened that way."),
    "CONFLICT": _("This was changed in the meantime. Reload the page and try again."),
    "REQUEST_CLOSED": _("This request is no longer open."),
    "SHARE_MODE_CONFLICT": _("This conversation already has another kind of link. Revoke that first."),
    "EXPORT_TOO_LARGE": _("This conversation is too large to export."),
    "PAYLOAD_TOO_LARGE": _("That is too large."),
    "RATE_LIMITED": _("Too many requests. Wait a moment and try again."),
    "INTERNAL_ERROR": _("Something went wrong. Try again."),
    "UNAVAILABLE": _("The server cannot be reached. Try again shortly."),
    "KEY_INVALID": _("That is not the vault key of this account."),
    "VERIFICATION_FAILED": _("The server sent something that fails its signature check, so it was not used."),
    "PEER_KEY_CHANGED": _("This agent’s key is not the one that you connected. Nothing was handed over."),
}


@register.simple_tag
def refusal_words() -> dict[str, str]:
    return {code: str(words) for code, words in WORDS.items()}


@register.filter
def in_words(code: str) -> str:
    return str(WORDS.get(code, WORDS["INTERNAL_ERROR"]))
