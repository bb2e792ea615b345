"""The Netscape bookmark file that every browser exports."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from hashee_sdk.formats.items import Json
from hashee_sdk.importers.files import File
from hashee_sdk.importers.model import Found, Skip

_MARKS = re.compile(r"NETSCAPE-Bookmark-file|<DT>\s*<(?:A|H3)\b", re.IGNORECASE)
_NOT_PAGES = {
    "place": "a saved search of the browser's, not an address",
    "javascript": "a script, not an address",
    "vbscript": "a script, not an address",
    "data": "embedded data, not an address",
}


def recognises(head: str) -> bool:
    return bool(_MARKS.search(head))


def read(file: File) -> Iterator[Found | Skip]:
    parser = _Parser()
    parser.feed(file.text())
    parser.close()
    merged: dict[str, tuple[str, Json]] = {}
    for line, link in parser.links:
        url = link["url"]
        link |= {"title": " ".join(link["title"].split()) or url, "body": link["body"].strip()}
        # Browsers ignore blanks and control characters in a scheme.
        scheme = re.sub(r"[\x00-\x20]", "", url.partition(":")[0]).lower()
        if not url or scheme in _NOT_PAGES:
            yield file.skip(_NOT_PAGES.get(scheme, "the bookmark has no address"), f"line {line}")
        elif url in merged:  # Filed in two folders.
            first = merged[url][1]
            first["tags"] += link["tags"]
            if link["body"] not in first["body"]:
                first["body"] = f"{first['body']}\n\n{link['body']}".strip()
        else:
            merged[url] = f"line {line}", link
    for url, (place, link) in merged.items():
        yield Found.of("bookmark", file.path, place, ("bookmark", url), link)


class _Parser(HTMLParser):
    """The format leaves most elements open, so it is read as a stream of tags rather than as a tree."""

    def __init__(self) -> None:
        super().__init__()
        self.links: list[tuple[int, Json]] = []
        self._folders: list[str] = []
        self._current: Json = {}
        self._field = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and self._field != "body":
            given = dict(attrs)
            tags = [*self._folders, *(given.get("tags") or "").split(",")]
            self._current = {"url": (given.get("href") or "").strip(), "title": "", "body": "", "tags": tags}
            self._field = "title"
            self.links.append((self.getpos()[0], self._current))
        elif tag == "h3":
            self._current, self._field = {"folder": "", "body": ""}, "folder"
        elif tag == "dd" and self._current:
            self._field = "body"
        elif tag == "br":
            self.handle_data("\n")
        elif tag in ("dl", "dt", "hr"):
            if tag == "dl":
                self._folders.append(" ".join(self._current.get("folder", "").split()))
            self._current, self._field = {}, ""

    def handle_endtag(self, tag: str) -> None:
        if tag == "dl":
            del self._folders[-1:]
            self._current = {}
        if tag in ("h3", "dl", "dd") or (tag == "a" and self._field == "title"):
            self._field = ""

    def handle_data(self, data: str) -> None:
        if self._field:
            self._current[self._field] += data
