"""A message's Markdown as HTML that loads nothing and runs nothing.

`web/sessions/prose.ts` keeps the same rules.
"""

import re
from html import unescape

import comrak

from conversations.maths import Dialect
from hashee_sdk.messages import is_image
from shares.highlighting import Highlighter

_GFM = Dialect("table", "strikethrough", "autolink", "tasklist", "cjk_friendly_emphasis")
_AS_TEXT = comrak.RenderOptions()
_AS_TEXT.escape = _AS_TEXT.hardbreaks = True

# A tag that starts a line would start a block of HTML, and so lose its line breaks. This mark goes before it.
_NO_BLOCK = "\ufdd0"
_LINE_OF_HTML = re.compile(r"^([ \t>*+\d.)-]{0,40}+)<", re.MULTILINE)
_FOLLOWABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# The renderer escapes every <, > and " of the message, so whatever matches here is its own markup.
_MARKUP = re.compile(
    r'<(?:pre><code(?: class="language-(?P<language>[^"]*+)")?[^>]*+>(?P<code>[^<]*+)</code></pre'
    r'|a href="(?P<href>[^"]*+)"[^>]*+|(?P<link_end>/a)'
    r'|img src="(?P<src>[^"]*+)" alt="(?P<alt>[^"]*+)"[^>]*+'
    r"|h(?P<heading>[1-6])|(?P<heading_end>/h[1-6])|(?P<table>table)|input (?P<box>[^>]*+)"
    r'|span data-math-style="(?P<style>\w+)">(?P<maths>[^<]*+)</span)>'
)
_LINK = '<a href="{}" rel="noopener noreferrer nofollow">'


class Prose:
    """Renders the messages of one page."""

    def __init__(self) -> None:
        self._highlighter = Highlighter()
        self._in_link = False

    def html(self, text: str) -> str:
        if "<" in text:
            text = _LINE_OF_HTML.sub(rf"\1{_NO_BLOCK}<", text)
        rendered = comrak.render_markdown(text, _GFM.options_for(text), None, _AS_TEXT).replace(_NO_BLOCK, "")
        return _MARKUP.sub(self._rewrite, rendered)

    def _rewrite(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "code":
                return self._code(found["code"], found["language"] or "")
            case "href":
                self._in_link = True
                return _LINK.format(found["href"]) if _FOLLOWABLE.match(found["href"]) else "<a>"
            case "link_end":
                self._in_link = False
                return "</a>"
            case "alt":
                return self._image(found["src"], found["alt"])
            case "heading":  # The page's own headings rank above all of a message's.
                return f'<h3 class="level-{found["heading"]}">'
            case "heading_end":
                return "</h3>"
            case "table":
                return '<table tabindex="0">'
            case "box":
                return "☑" if "checked" in found["box"] else "☐"
        dollars = "$$" if found["style"] == "display" else "$"
        return f'<span class="maths {found["style"]}">{dollars}{found["maths"]}{dollars}</span>'

    def _code(self, escaped: str, language: str) -> str:
        if not language:
            return f'<pre tabindex="0"><code>{escaped}</code></pre>'
        code = self._highlighter.html(unescape(escaped), language.lower())
        return f'<pre tabindex="0" data-language="{language}"><code>{code}</code></pre>'

    def _image(self, address: str, alt: str) -> str:
        if is_image(address):
            return f'<img src="{address}" alt="{alt}">'
        label = f'<span class="remote-image">{alt or address}</span>'
        return (
            f"{_LINK.format(address)}{label}</a>"
            if _FOLLOWABLE.match(address) and not self._in_link
            else label
        )
