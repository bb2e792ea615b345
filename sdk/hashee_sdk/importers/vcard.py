"""vCard 2.1, 3.0 and 4.0."""

import io
import quopri
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hashee_sdk.importers.contacts import Card
from hashee_sdk.importers.files import File
from hashee_sdk.importers.model import Found, Skip

TEXTS = {"FN": "name", "ORG": "organization", "TITLE": "job_title", "BDAY": "birthday"}
LISTS = {"EMAIL": "emails", "TEL": "phones", "ADR": "addresses", "URL": "urls"}
N_PARTS = ("family name", "given name", "middle name", "name prefix", "name suffix")

_ABOUT_THE_FILE = ("VERSION", "PRODID", "REV", "X-ABLABEL")
_NO_LABEL = ("internet", "voice", "pref", "quoted-printable", "base64", "8bit", "7bit")


class _Property(NamedTuple):
    group: str
    name: str
    parameters: dict[str, list[str]]
    value: str


def recognises(head: str) -> bool:
    return bool(re.search(r"(?im)^\W*BEGIN:VCARD", head))


def read(file: File) -> Iterator[Found | Skip]:
    # Reading by line, not by card, lets one bad line cost only itself.
    from vobject.base import ParseError, getLogicalLines, parseLine

    seen: Counter[tuple[str, ...]] = Counter()
    card: list[_Property] | None = None
    place = ""
    for line, number in getLogicalLines(io.StringIO(file.text())):
        mark = line.strip().lstrip("\ufeff").upper()
        if mark in ("BEGIN:VCARD", "END:VCARD"):
            if card is not None:
                yield _card(card).found(file, place, "vcard", seen)
            card, place = [] if mark == "BEGIN:VCARD" else None, f"line {number}"
        elif card is not None and mark:
            try:
                card.append(_property(*parseLine(line, number)))
            except (ParseError, LookupError):
                yield file.skip("not a vCard property; the rest of the card was read", f"line {number}")
    if card is not None:
        yield file.skip("the file ends before END:VCARD", place)


def _property(name: str, given: list[list[str]], value: str, group: str | None) -> _Property:
    parameters: dict[str, list[str]] = {}
    for key, *values in given:  # Version 2.1 leaves out "TYPE=" and "ENCODING=".
        words = ",".join(values or [key]).lower().split(",")
        parameters.setdefault(key.upper() if values else "TYPE", []).extend(words)
    words = parameters.get("ENCODING", []) + parameters.get("TYPE", [])
    if "quoted-printable" in words:
        charset = parameters.get("CHARSET", ["utf-8"])[0]
        value = quopri.decodestring(value.encode()).decode(charset, "replace").replace("\r\n", "\n")
    elif "base64" in words or "b" in parameters.get("ENCODING", ()):
        kind = next((word for word in words if word in ("jpeg", "png", "gif")), "")
        media_type = f"image/{kind}" if kind else "application/octet-stream"
        value, parameters = f"data:{media_type};base64,{''.join(value.split())}", {}
    return _Property((group or "").lower(), name.upper(), parameters, value)


def _card(properties: list[_Property]) -> Card:
    card = Card()
    labels = {p.group: _text(p.value) for p in properties if p.name == "X-ABLABEL" and p.group}
    for group, name, parameters, value in properties:
        types = parameters.get("TYPE", []) + parameters.get("X-SERVICE-TYPE", [])
        label = labels.get(group) or " ".join(word for word in types if word not in _NO_LABEL)
        label = label[4:-4].lower() if label.startswith("_$!<") else label
        text = _text(value)
        if name in ("ORG", "ADR"):
            text = ", ".join(filter(None, _split(value, ";")))
        if name in TEXTS:
            card.set(TEXTS[name], text)
        elif name in LISTS:
            card.add(LISTS[name], label, text.removeprefix("tel:").removeprefix("mailto:"))
        elif name == "N":
            for part, words in zip(N_PARTS, _split(value, ";"), strict=False):
                card.add("other", part, words)
        elif name == "NOTE":
            card.fields["note"] = f"{card.fields['note']}\n\n{text}".strip()
        elif name == "CATEGORIES":
            card.fields["tags"] += filter(None, _split(value, ","))
        elif name == "UID":
            card.uid = text
        elif name not in _ABOUT_THE_FILE:
            kind = name.lower().removeprefix("x-")
            card.add("other", label if group in labels else f"{kind} {label}".strip(), text)
    return card


def _split(value: str, separator: str) -> list[str]:
    return [_text(part).strip() for part in re.findall(rf"((?:\\.|[^{separator}])*){separator}?", value)]


def _text(value: str) -> str:
    return re.sub(r"\\([nN\\,;:\"])", lambda escape: "\n" if escape[1] in "nN" else escape[1], value)
