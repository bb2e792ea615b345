"""What vCard and the contact spreadsheets have in common."""

import re
from collections import Counter
from datetime import date

import orjson

from hashee_sdk.formats.items import Json
from hashee_sdk.importers.files import File
from hashee_sdk.importers.model import Found, Skip
from hashee_sdk.records import CONTACT_LISTS, CONTACT_TEXTS

NAME_PARTS = ("name prefix", "given name", "middle name", "family name", "name suffix")

_NUMERIC_DATE = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})")
_ISO_DATE = re.compile(r"(\d{4}|-)(?:[-/.](\d\d?)[-/.](\d\d?)|-?(\d\d)(\d\d))(?:[T ][\d:.+Z-]+)?")


class Card:
    def __init__(self) -> None:
        self.uid = ""
        self.fields: Json = dict.fromkeys(CONTACT_TEXTS, "")
        self.fields |= {name: [] for name in (*CONTACT_LISTS, "other", "tags")}

    def set(self, field: str, value: str) -> None:
        """A second value for a field that holds one is kept among the others."""
        value = birthday(value.strip()) if field == "birthday" else value.strip()
        if not self.fields[field]:
            self.fields[field] = value
        elif value != self.fields[field]:
            self.add("other", field.replace("_", " "), value)

    def add(self, field: str, label: str, value: str) -> None:
        if value.strip():
            self.fields[field].append({"label": label.strip(), "value": value.strip()})

    def found(self, file: File, place: str, source: str, seen: Counter[tuple[str, ...]]) -> Found | Skip:
        fields = self.fields
        if not any(value for name, value in fields.items() if name != "tags"):
            return file.skip("the contact is empty", place)
        parts = {entry["label"]: entry["value"] for entry in fields["other"]}
        reach = next((entry["value"] for entry in fields["emails"] + fields["phones"]), "")
        full_name = " ".join(parts[part] for part in NAME_PARTS if part in parts)
        fields["name"] = (
            fields["name"] or full_name or fields["organization"] or parts.get("nickname") or reach
        )
        # A name alone does not make two cards the same person, and a wrong match would overwrite one.
        identity = (
            (self.uid,) if self.uid else (fields["name"], reach.lower() or orjson.dumps(fields).decode())
        )
        seen[identity] += 1
        return Found.of("contact", file.path, place, (source, *identity, str(seen[identity])), fields)


def birthday(text: str) -> str:
    """As YYYY-MM-DD or --MM-DD where the text can mean only one day; otherwise as it was typed."""
    if re.fullmatch(r"0+[/.-]0+[/.-]0+", text):
        return ""
    if match := _ISO_DATE.fullmatch(text):
        year, month, day = match[1], int(match[2] or match[4]), int(match[3] or match[5])
    elif (match := _NUMERIC_DATE.fullmatch(text)) and (
        max(pair := (int(match[1]), int(match[2]))) > 12 or pair[0] == pair[1]
    ):
        year, month, day = match[3], min(pair), max(pair)
    else:
        return text
    yearless = year in ("-", "0000", "1604")  # Apple writes 1604 for a year that it does not know.
    try:
        known = date(2000 if yearless else int(year), month, day).isoformat()
    except ValueError:
        return text
    return "-" + known[4:] if yearless else known
