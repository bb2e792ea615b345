"""Each scope in plain words, by its i18n key."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from hashee_sdk.scopes import ONE_TIME, PERMANENT, SCOPES

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True, slots=True)
class Prompt:
    title: "StrOrPromise"
    detail: "StrOrPromise"


PROMPTS = {
    "scope.profile": Prompt(
        _("Read your public profile"), _("Your user name, display name and what you say about yourself.")
    ),
    "scope.profile_full": Prompt(
        _("Read your full profile"),
        _("Your private details too: full name, email, phone, address and birthday."),
    ),
    "scope.contacts": Prompt(
        _("Read your contacts"), _("Other people’s names, addresses and numbers, and your remarks on them.")
    ),
    "scope.conversations": Prompt(
        _("Read your conversations with it"),
        _("Earlier messages between you and this agent, and no one else’s."),
    ),
    "scope.conversations_all": Prompt(
        _("Read all your conversations"), _("Also those with other agents, and those that you imported.")
    ),
    "scope.knowledge": Prompt(_("Read your notes and bookmarks"), _("Their titles, text and tags.")),
    "scope.notifications": Prompt(
        _("Read a summary of your notifications"),
        _("How many are unread, and the kind and time of the latest."),
    ),
}


def prompt(scope_id: str) -> Prompt:
    return PROMPTS[SCOPES[scope_id].prompt_key]


def duration(days: int) -> str:
    if days == ONE_TIME:
        return gettext("One read only")
    if days == PERMANENT:
        return gettext("Until I revoke it")
    return ngettext("%(count)d day", "%(count)d days", days) % {"count": days}


def time_left(seconds: float) -> str:
    """Rounded to the nearest unit, so that 30 days just granted are not shown as 29."""
    if (hours := round(seconds / 3_600)) >= 24:
        days = round(seconds / 86_400)
        return ngettext("%(count)d day left", "%(count)d days left", days) % {"count": days}
    if (minutes := max(round(seconds / 60), 1)) >= 60:
        return ngettext("%(count)d hour left", "%(count)d hours left", hours) % {"count": hours}
    return ngettext("%(count)d minute left", "%(count)d minutes left", minutes) % {"count": minutes}
