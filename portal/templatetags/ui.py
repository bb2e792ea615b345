"""What every page's template may need: scripts, times and the menu."""

from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from django import template
from django.template.context import Context
from django.templatetags.static import static
from django.urls import reverse
from django.utils import formats, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from django.utils.translation import gettext, gettext_lazy, pgettext_lazy

from events.selectors import unread_count

register = template.Library()

MENU = (
    (
        ("home", "home", gettext_lazy("Home")),
        ("sessions", "chat", gettext_lazy("Conversations")),
        ("notes", "note", gettext_lazy("Notes")),
        ("bookmarks", "bookmark", gettext_lazy("Bookmarks")),
        ("contacts", "person", gettext_lazy("Contacts")),
    ),
    (
        ("agents", "agent", gettext_lazy("Agents")),
        ("log", "log", gettext_lazy("Log")),
        ("notifications", "bell", gettext_lazy("Notifications")),
    ),
    (
        ("settings", "settings", gettext_lazy("Settings")),
        ("help", "help", gettext_lazy("Help")),
        ("admin:index", "admin", pgettext_lazy("the admin pages", "Admin")),
    ),
)


@register.simple_tag(takes_context=True)
def menu(context: Context) -> list[list[dict[str, Any]]]:
    path = context["request"].path
    groups: list[list[dict[str, Any]]] = [
        [
            {"name": name, "url": reverse(name), "icon": icon, "label": label}
            for name, icon, label in group
            if name != "admin:index" or context["request"].user.is_staff
        ]
        for group in MENU
    ]
    for entry in chain(*groups):
        entry["current"] = path.startswith(str(entry["url"])) if entry["url"] != "/" else path == "/"
    return groups


@register.simple_tag(takes_context=True)
def unread_notifications(context: Context) -> int:
    return unread_count(context["request"].user.id)


@register.simple_tag
def script(page: str) -> SafeString:
    """Load the bundle of `web/pages/PAGE.ts`. All but the site's own import libsodium."""
    tag = format_html('<script type="module" src="{}"></script>', static(f"pages/{page}.js"))
    if page == "site":
        return tag
    return format_html('{}<link rel="modulepreload" href="{}">', tag, static("sodium.js"))


@register.simple_tag
def preload(*parts: object) -> SafeString:
    """Start a call that the page's script will make, at the address that `parts` spell, while that loads."""
    return format_html('<link rel="preload" as="fetch" crossorigin href="{}">', "".join(map(str, parts)))


@register.filter
def moment(value: datetime) -> SafeString:
    """Date and time in UTC; a script redraws this, and the two below, in the reader's own zone."""
    return _time(value, "moment", f"{formats.date_format(value, 'Y-m-d H:i')} UTC")


@register.filter
def day(value: datetime) -> SafeString:
    return _time(value, "day", formats.date_format(value))


@register.filter
def ago(value: datetime) -> SafeString:
    if timezone.now() - value < timedelta(minutes=1):
        return _time(value, "ago", gettext("just now"))
    return _time(value, "ago", gettext("%(time)s ago") % {"time": timesince(value, depth=1)})


def _time(value: datetime, style: str, text: str) -> SafeString:
    stamp = value.isoformat(timespec="milliseconds")
    return format_html('<time datetime="{}" data-style="{}">{}</time>', stamp, style, text)
