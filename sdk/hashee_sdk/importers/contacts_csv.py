"""Contacts as Google and Outlook write them to CSV."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, zip_longest

from hashee_sdk import limits
from hashee_sdk.importers.contacts import Card
from hashee_sdk.importers.files import File
from hashee_sdk.importers.model import Found, Skip, UnreadableError

_HEADER_WITHIN = 20
_SEPARATOR = " ::: "

# Headings are compared as bare lower-case letters and digits.
_TEXTS = {
    "name": ("name", "fullname", "displayname"),
    "organization": ("company", "organization", "organizationname", "organization1name"),
    "job_title": ("jobtitle", "organizationtitle", "organization1title"),
    "birthday": ("birthday",),
    "note": ("notes", "note"),
}
_NAME_PARTS = {
    "name prefix": ("title", "nameprefix"),
    "given name": ("firstname", "givenname"),
    "middle name": ("middlename", "additionalname"),
    "family name": ("lastname", "familyname", "surname"),
    "name suffix": ("suffix", "namesuffix"),
}
_TEXT_OF = {heading: field for field, headings in _TEXTS.items() for heading in headings}
_PART_OF = {heading: part for part, headings in _NAME_PARTS.items() for heading in headings}
_TAGS = ("labels", "groupmembership", "categories")
_LISTS = {"email": "emails", "phone": "phones", "address": "addresses", "website": "urls"}
_NUMBERED = re.compile(
    r"([a-z]+?)(\d+)(label|type|service|value|formatted|street|city|pobox|region|postalcode|country|extendedaddress)"
)
_EMAIL = re.compile(r"email\d?(?:address)?")
_PHONE = re.compile(
    r"([a-z]*?)(?:phone|telephone)(?:number)?\d?|([a-z]*fax|pager|mobile|callback|isdn|telex)"
)
_ADDRESS = re.compile(
    r"(home|business|other)(?:street\d?|addresspobox|city|state|postalcode|country(?:region)?)"
)
_OUTLOOK_DEFAULTS = {
    "gender": "Unspecified",
    "priority": "Normal",
    "sensitivity": "Normal",
    "private": "False",
    "anniversary": "0/0/00",
    **{f"email{number}type": "SMTP" for number in ("", "2", "3")},
}


def read(file: File) -> Iterator[Found | Skip]:
    text = file.text()
    csv.field_size_limit(max(csv.field_size_limit(), limits.ITEM_BYTES))
    delimiter, header_at = _find_header(text)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    header = [heading.strip() for heading in next(islice(rows, header_at, None))]
    bare = [_bare(heading) for heading in header]
    seen: Counter[tuple[str, ...]] = Counter()
    while True:
        place = f"line {rows.line_num + 1}"
        try:
            row = [cell.strip() for cell in next(rows)]
        except StopIteration:
            return
        except csv.Error as error:
            yield file.skip(
                f"a misplaced quotation mark; read on from line {rows.line_num + 1} ({error})", place
            )
            continue
        if any(row[len(header) :]):
            yield file.skip(
                f"{len(row)} cells under {len(header)} headings; is a {delimiter!r} unquoted?", place
            )
        elif row != header and any(map(str.isalnum, "".join(row))):
            yield _card(zip(header, bare, row, strict=False)).found(file, place, "csv", seen)


def _find_header(text: str) -> tuple[str, int]:
    """The delimiter and the row that together give the most known headings."""
    best = 1, ",", -1
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text[: 64 * limits.KIB]), delimiter=delimiter, skipinitialspace=True)
        for at, row in enumerate(islice(rows, _HEADER_WITHIN)):
            if (known := sum(map(_is_known, set(map(_bare, row))))) > best[0]:
                best = known, delimiter, at
    if best[2] < 0:
        raise UnreadableError(
            "not a format that Hashee imports: as a table, it has no row of English contact headings, "
            "such as First Name, Last Name and E-mail Address, "
            f"in the first {_HEADER_WITHIN} rows"
        )
    return best[1:]


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _is_known(heading: str) -> bool:
    named = heading in _TEXT_OF or heading in _PART_OF
    return heading not in ("title", "note", "notes") and (
        named or any(pattern.fullmatch(heading) for pattern in (_NUMBERED, _EMAIL, _PHONE))
    )


def _card(cells: Iterator[tuple[str, str, str]]) -> Card:
    card = Card()
    groups: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for heading, bare, value in cells:
        if not value or _OUTLOOK_DEFAULTS.get(bare) == value:
            continue
        if bare in _TEXT_OF:
            card.set(_TEXT_OF[bare], value)
        elif bare in _TAGS:
            tags = value.split(";" if bare == "categories" else _SEPARATOR)
            card.fields["tags"] += [tag.removeprefix("* ") for tag in tags]
        elif match := _NUMBERED.fullmatch(bare):
            groups[match[1], match[2]][match[3]] = value
        elif match := _ADDRESS.fullmatch(bare):
            groups["address", match[1]] |= {"label": match[1], bare: value}
        elif _EMAIL.fullmatch(bare):
            card.add("emails", "", value)
        elif match := _PHONE.fullmatch(bare):
            card.add("phones", (match[1] or match[2] or "").replace("fax", " fax").strip(), value)
        elif bare in ("webpage", "personalwebpage", "website"):
            card.add("urls", "", value)
        else:
            card.add("other", _PART_OF.get(bare) or heading.lower(), value)
    for (kind, _), group in groups.items():
        label = (group.pop("label", "") or group.pop("type", "") or group.pop("service", "")).removeprefix(
            "* "
        )
        whole = group.get("value") or group.get("formatted")
        columns = [value.split(_SEPARATOR) for value in ([whole] if whole else group.values())]
        for parts in zip_longest(*columns, fillvalue=""):
            field = _LISTS.get(kind, "other")
            card.add(
                field, label.lower() or (kind if field == "other" else ""), ", ".join(filter(None, parts))
            )
    card.fields["other"].sort(key=lambda entry: entry["label"])  # The order of columns means nothing.
    return card
