"""The manual in docs/, served at /help/, and the API's description."""

import re
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from core import envelope

FIRST_PAGE = "guide"
PAGES = (
    FIRST_PAGE,
    "sharing",
    "importing",
    "agents",
    "api",
    "security",
    "auditing",
    "operating",
    "performance",
    "architecture",
)


class Page(NamedTuple):
    name: str
    title: str
    html: SafeString


@login_not_required
@require_safe
def page(request: HttpRequest, name: str = FIRST_PAGE) -> HttpResponse:
    if name not in _pages():
        raise Http404
    frame = "base.html" if request.user.is_authenticated else "bare.html"
    return render(request, "help.html", {"frame": frame, "page": _pages()[name], "pages": _pages().values()})


@login_not_required
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    from portal import openapi

    return HttpResponse(envelope.encode(openapi.document()), content_type="application/vnd.oai.openapi+json")


@cache
def _pages() -> dict[str, Page]:
    import markdown

    pages = {}
    for name in PAGES:
        source = (settings.HASHEE_DOCS_DIR / f"{name}.md").read_text(encoding="utf-8")
        # Alignment by attribute, since the CSP allows no inline style.
        options = {"tables": {"use_align_attribute": True}}
        html = markdown.markdown(
            source, extensions=["fenced_code", "tables", "toc"], extension_configs=options
        )
        html = re.sub(r'href="(\w+)\.md', r'href="/help/\1/', html)
        # Whatever scrolls must be reachable by keyboard.
        html = html.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">')
        pages[name] = Page(name, source.partition("\n")[0].lstrip("# "), SafeString(html))
    return pages
