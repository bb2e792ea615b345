"""Line icons on a 20-unit grid, drawn inline so that they take the text's colour."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()

_RING = "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 0 0 0-15z"
PATHS = {
    "admin": "M10 2.5l6 2v5c0 4-2.5 6.5-6 8c-3.5-1.5-6-4-6-8v-5z",
    "agent": "M6 6.5h8a2.5 2.5 0 0 1 2.5 2.5v5a2.5 2.5 0 0 1-2.5 2.5h-8a2.5 2.5 0 0 1-2.5-2.5"
    "v-5a2.5 2.5 0 0 1 2.5-2.5zM10 6.5v-3.5M7.5 11v1M12.5 11v1",
    "bell": "M3.5 14.5h13l-1.5-2.5v-4a5 5 0 0 0-10 0v4zM8.5 17.5h3",
    "bookmark": "M5 3h10v14l-5-3.5l-5 3.5z",
    "chat": "M5 3.5h10a2 2 0 0 1 2 2v6.5a2 2 0 0 1-2 2h-6l-4 3v-3a2 2 0 0 1-2-2v-6.5a2 2 0 0 1 2-2z",
    "check": "M4 10.5l4 4l8-9",
    "clock": f"{_RING}M10 6v4l2.5 2",
    "close": "M5 5l10 10M15 5l-10 10",
    "copy": "M7.5 7.5h9v9h-9zM3.5 12.5v-9h9",
    "download": "M10 3v10M6 9.5l4 4l4-4M4 17h12",
    "help": f"{_RING}M8 8a2 2 0 1 1 3 1.7c-.7.4-1 .8-1 1.5M10 14v.1",
    "home": "M3.5 9l6.5-6l6.5 6v8h-4.5v-5h-4v5h-4.5z",
    "key": "M6.5 10a3.5 3.5 0 1 0 0 7a3.5 3.5 0 0 0 0-7zM9 11l7.5-7.5M14 6l2.5 2.5",
    "link": "M8 12l4-4M9 5.5l1.2-1.2a3.8 3.8 0 0 1 5.5 5.5l-1.2 1.2"
    "M11 14.5l-1.2 1.2a3.8 3.8 0 0 1-5.5-5.5l1.2-1.2",
    "lock": "M4.5 9h11v8h-11zM7 9v-3a3 3 0 0 1 6 0v3",
    "log": "M7.5 5h9M7.5 10h9M7.5 15h9M3.5 5h.5M3.5 10h.5M3.5 15h.5",
    "menu": "M3 5h14M3 10h14M3 15h14",
    "note": "M4.5 2.5h7l4 4v11h-11zM7.5 10h5M7.5 13.5h5",
    "person": "M10 3a3.2 3.2 0 1 0 0 6.4a3.2 3.2 0 0 0 0-6.4zM4 17c0-6 12-6 12 0",
    "plus": "M10 4v12M4 10h12",
    "settings": "M3 6h7M14 6h3M3 14h3M10 14h7M12 4a2 2 0 1 0 0 4a2 2 0 0 0 0-4z"
    "M8 12a2 2 0 1 0 0 4a2 2 0 0 0 0-4z",
    "warning": "M10 3l7.5 13.5h-15zM10 8.5v3M10 14v.1",
}


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d="{}"/></svg>', PATHS[name]
    )
