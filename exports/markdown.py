"""Puts other people's text into a Markdown document, so that it cannot alter the document around it.

Text is changed only where it must be, and code and maths never are. A parser checks each repair;
what cannot be repaired goes whole into a code block.
"""

import re
from itertools import accumulate

import comrak

from conversations.maths import Dialect

_EXTENSIONS = comrak.ExtensionOptions()
_WITH_MATHS = Dialect()
_WITH_TABLES = comrak.ExtensionOptions()
_WITH_TABLES.table = True
_POSITIONS = comrak.RenderOptions()
_POSITIONS.sourcepos = True

_REPAIRS = 3
_END = "\n\nend"
_ENDED = re.compile(r"<p [^>]*>end</p>\n\Z")
_AT = r' data-sourcepos="(\d+):(\d+)-(\d+):(\d+)"'
_HEADING = re.compile(rf"<h\d{_AT}")
_VERBATIM = re.compile(rf"<(pre|code|span)[^>]*?{_AT}")
# The parser leaves a comment for raw HTML, and empties an address that could run something.
_HARM = re.compile(r'<h\d |<img |<!--| href=""')
_MARKUP = re.compile(r"[#<]|!\[|\][(:]|```|~~~|[=-][ \t]*$", re.MULTILINE)
_FENCE = re.compile(rb" {0,3}(`{3,}|~{3,})")
_DISPLAY_MATHS = re.compile(rb"^(?:\$\$|\\\[)[^\n]*\n(?:[^\n]+\n){1,200}?[^\n]*(?:\$\$|\\\])[ \t]*$", re.M)

# Parsers disagree about what is a space inside a tag, so this is all that any of them takes for one.
_SPACE = rb"(?:[\s\x1c-\x1f]|\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80)"
_NAME = rb"/?[A-Za-z][A-Za-z0-9-]*+"
_TAG = rb"<(?=[!?]|" + _NAME + rb"(?:/?>|" + _SPACE + rb"[^<>]{0,2000}+>))"
_MISREAD_IN_MATHS = re.compile(_TAG + rb"|!\[")
_ACTIVE = re.compile(
    rb"\\.|(?P<image>!\[(?P<alt>[^\[\]\n]{0,500}+)\]\()"
    rb"|(?P<lead>^[ \t>*+\d.)-]{0,40}+)(?=<" + _NAME + rb"(?:" + _SPACE + rb"|\Z))<"
    rb"|(?P<sign>" + _TAG + rb"|<(?=(?i:javascript|vbscript|data|file):)|!(?=\[)"
    rb"|(?<=\])\((?=\)|\s{0,9}<?(?i:javascript|vbscript|data|file):)"
    # A definition reaches the other messages too, where no check of this one would see it used.
    rb"|(?<=\]):(?=[\s>]{0,99}+<?+(?!https?:|mailto:)[^\s&\\:]{0,20}+[&\\:]))",
    re.MULTILINE,
)
_INLINE_SIGNS = re.compile(r"[\\`*<~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!(?=\[)|(?<=\])[(:]|#$")
_BLOCK_SIGN = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=-]|\[[ xX]\]))")


def inline(text: str) -> str:
    """One line of plain text."""
    escaped = _INLINE_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))
    return _BLOCK_SIGN.sub(r"\g<0>\\", escaped)


def code_span(text: str) -> str:
    return _ticked(" ".join(text.splitlines()) or " ")


def code_block(text: str, language: str = "text") -> str:
    fence = "`" * max(_longest_ticks(text) + 1, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def contained(text: str) -> str:
    """Markdown with no heading, raw HTML, remote image or dangerous link, and nothing left open."""
    text = original = re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd").strip("\n\ufeff")
    if not _MARKUP.search(text):
        return text
    for _ in range(_REPAIRS):
        text = _without_headings(_closed(_defused(text.encode()))).decode()
        # A table's cells end code spans early, so the two dialects can disagree about what is code.
        if all(_is_harmless(text, dialect) for dialect in (_EXTENSIONS, _WITH_TABLES)[: 1 + ("|" in text)]):
            return text
    return code_block(original)


def _ticked(text: str) -> str:
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _html(text: str, extensions: comrak.ExtensionOptions = _EXTENSIONS) -> str:
    return comrak.render_markdown(text, extensions, None, _POSITIONS)


def _is_harmless(text: str, dialect: comrak.ExtensionOptions) -> bool:
    # Whatever could be an image is given an address, as another message's definition might give it one.
    html = _html(text.replace("![", "![](x)[") + _END, dialect)
    return not _HARM.search(html) and bool(_ENDED.search(html[-80:]))


def _defused(source: bytes) -> bytes:
    """Escape HTML and dangerous links, and turn images into links, everywhere but in code and maths."""
    if not any(found.lastgroup for found in _ACTIVE.finditer(source)):
        return source
    starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    pieces: list[bytes] = []
    done = 0
    # Parsed as it will be once escaped: HTML would hide the code inside it.
    text = source.replace(b"<", b"?").decode()
    for tag, *at in _VERBATIM.findall(_html(text, _WITH_MATHS.options_for(text))):
        line, column, last_line, last_column = map(int, at)
        start = starts[line - 1] + column - 1
        end = starts[min(last_line, len(starts)) - 1] + last_column
        if start >= done and _is_boundary(source, start) and _is_boundary(source, end):
            kept = source[start:end]
            if tag == "span" and _MISREAD_IN_MATHS.search(kept):
                kept = _ticked(kept.decode()).encode()
            pieces += _ACTIVE.sub(_defuse, source[done:start]), kept
            done = max(start, end)
    return b"".join([*pieces, _ACTIVE.sub(_defuse, source[done:])])


def _is_boundary(source: bytes, at: int) -> bool:
    return at >= len(source) or source[at] & 0xC0 != 0x80


def _defuse(found: re.Match[bytes]) -> bytes:
    if found["image"]:
        return b"[" + (found["alt"] or b"image") + b"]("
    if found["lead"] is not None:
        return found["lead"] + rb"\<"
    return b"\\" + found["sign"] if found["sign"] else found[0]


def _closed(source: bytes) -> bytes:
    if b"```" not in source and b"~~~" not in source:
        return source
    html = _html(source.decode() + _END)
    blocks = [int(line) for tag, line, *_ in _VERBATIM.findall(html) if tag == "pre"]
    if _ENDED.search(html[-80:]) or not blocks:
        return source
    fence = _FENCE.match(source.split(b"\n")[blocks[-1] - 1])
    return source + b"\n" + fence[1] if fence else source


def _without_headings(source: bytes) -> bytes:
    """A heading becomes a bold line of its own."""
    headings = [tuple(map(int, at)) for at in _HEADING.findall(_html(source.decode()))]
    if not headings:
        return source
    lines = source.split(b"\n")
    maths = _display_maths(source)
    for line, column, last_line, _ in headings:
        if formula := maths.get(last_line):
            # A line such as "=" in a formula reads as an underline.
            if not lines[formula[0] - 1].startswith(b"```"):
                lines[formula[0] - 1] = b"```latex\n" + lines[formula[0] - 1]
                lines[formula[-1] - 1] += b"\n```"
            continue
        lead, words = lines[line - 1][: column - 1], lines[line - 1][column - 1 :]
        gap = re.sub(rb"[^>\t]", b" ", lead).rstrip()
        if last_line > line:
            lines[last_line - 1] = gap
            if last_line == line + 1:
                lines[line - 1] = lead + _bold(words)
        else:
            before = (
                gap + b"\n" if line > 1 and not lead.strip(b" >") and lines[line - 2].strip(b" >") else b""
            )
            after = b"\n" + gap if line < len(lines) and lines[line].strip(b" >") else b""
            words = words.lstrip().lstrip(b"#").rstrip()
            bare = words.rstrip(b"#")
            lines[line - 1] = before + lead + _bold(bare if bare[-1:].isspace() else words) + after
    return b"\n".join(lines)


def _display_maths(source: bytes) -> dict[int, range]:
    """For each line of a formula, the lines of that formula."""
    found, line, done = {}, 1, 0
    for formula in _DISPLAY_MATHS.finditer(source):
        line += source.count(b"\n", done, formula.start())
        done = formula.start()
        lines = range(line, line + formula[0].count(b"\n") + 1)
        found.update(dict.fromkeys(lines, lines))
    return found


def _bold(words: bytes) -> bytes:
    words = words.strip()
    return b"**" + words + b"**" if words and b"**" not in words else words
