"""Notes, bookmarks and contacts."""

import pytest

from hashee_sdk.importers.contacts import birthday
from hashee_sdk.records import clean_bookmark, clean_contact, clean_note
from tests.importers.sources import loaded, skips, write


@pytest.mark.parametrize(
    ("source", "tags"),
    [
        ("---\ntags: [Work, no, 2024]\n---\n#work #Café #cafe\u0301", ["Work", "no", "2024", "Café"]),
        ("---\nTags: a, b c\n---\n", ["a", "b c"]),
        ("---\ntags: #a #b\n---\n", ["a", "b"]),
        ("\ufeff---\r\ntags:\r\n  - a\r\n  - #b\r\n---\r\n", ["a", "b"]),
        ("---\ntags:\n---\n# Heading\n#a/b, #123 x#y https://a.test/#z \\#no 好。#工作，好", ["a/b", "工作"]),
        (
            "`#no` ``a ` #no`` #yes\n\n```\n#no\n```\n\n    #no\n\n- a\n    - #nested\n\n~~~\n#no",
            ["yes", "nested"],
        ),
        ('<span style="color: #fff">#red</span> [a](#anchor) [[Page#Part]]', []),
    ],
)
def test_tags_of_a_note(tmp_path, source, tags):
    assert clean_note(loaded(write(tmp_path / "a.md", source))[0])["tags"] == tags


def test_a_note_loses_nothing(tmp_path):
    [note] = loaded(write(tmp_path / "a.MD", "---\r\ntitle: Q3\r\ndue: 2026-01-02\r\n---\r\n\r\n  Go\r\n"))
    assert note == {"title": "Q3", "body": "  Go\n", "tags": [], "properties": {"due": "2026-01-02"}}


@pytest.mark.parametrize(
    "front", ["a: [", "Just prose", "a: &x [1]\nb: [*x, *x]", "a: " + "[" * 9_000, "a: " + "- " * 9_000]
)
def test_odd_front_matter_stays_in_the_body(tmp_path, front):
    source = f"---\n{front}\n---\nText"
    [note] = loaded(write(tmp_path / "Name.md", source))
    assert (note["title"], note["body"]) == ("Name", source)


def test_bookmarks(tmp_path):
    path = write(
        tmp_path / "b.html",
        """<!DOCTYPE NETSCAPE-Bookmark-file-1><H1>All</H1><DL><p>
        <DT><H3>Dev</H3><DD>About the folder<DL><p><DT><H3>Py</H3><DL><p>
        <DT><A HREF="https://a.test/?x=1&amp;y=2" TAGS="t">A &amp; B</A><DD>One\nTwo
        </DL><p><DT><A HREF="place:sort=8">Recent</A>
        <DT><A HREF=" Java&#9;Script:alert(1)">Run</A></DL><p>
        <DT><H3>Again</H3><DL><DT><A HREF="https://a.test/?x=1&amp;y=2">A</A></DL>
        <DT><A HREF="https://b.test"></A></DL>""",
    )
    assert [tuple(clean_bookmark(link).values())[1:] for link in loaded(path)] == [
        ("A & B", "https://a.test/?x=1&y=2", "One\nTwo", ["Dev", "Py", "t", "Again"]),
        ("https://b.test", "https://b.test", "", []),
    ]
    assert [place for place, _ in skips(path)] == ["line 5", "line 6"]


def test_vcards_of_every_version(tmp_path):
    lines = [
        *("BEGIN:VCARD", "VERSION:2.1", "N;CHARSET=ISO-8859-1;QUOTED-PRINTABLE:M=FC=", "ller;Jo"),
        *("TEL;CELL;PREF:123", "this is no property", "END:VCARD"),
        *(
            "begin:vcard",
            "item1.EMAIL;TYPE=INTERNET:a@b.test",
            "item1.X-ABLabel:_$!<Other>!$_",
            "BDAY:--0709",
        ),
        *("NOTE:a\\, b\\nc", " d", "ADR;TYPE=home:;;1\\; Main;Town;;;", "PHOTO:https://a.test/p"),
        *("CATEGORIES:x,y", "end:vcard", "BEGIN:VCARD", "END:VCARD", "BEGIN:VCARD", "FN:Cut"),
    ]
    path = write(tmp_path / "c.vcf", "\r\n".join(lines))
    jo, nameless = map(clean_contact, loaded(path))
    assert (jo["name"], jo["phones"]) == ("Jo Müller", [{"label": "cell", "value": "123"}])
    assert {name: value for name, value in nameless.items() if value} == {
        "kind": "contact",
        "name": "a@b.test",
        "birthday": "--07-09",
        "note": "a, b\ncd",
        "emails": [{"label": "other", "value": "a@b.test"}],
        "addresses": [{"label": "home", "value": "1; Main, Town"}],
        "other": [{"label": "photo", "value": "https://a.test/p"}],
        "tags": ["x", "y"],
    }
    assert [place for place, _ in skips(path)] == ["line 6", "line 18", "line 20"]


GOOGLE = "First Name,Last Name,Labels,E-mail 1 - Label,E-mail 1 - Value\n"
GOOGLE += "Zoë,Li,Pals ::: * starred,* Work,a@x.test ::: b@x.test\n"


@pytest.mark.parametrize(
    "source",
    [
        GOOGLE,
        "\ufeff" + GOOGLE.replace("\n", "\r\n"),
        "sep=;\n" + GOOGLE.replace(",", ";"),
        GOOGLE.replace(",", "\t").replace("First Name", " FIRST_NAME "),
        "My contacts,,,,\n\n" + GOOGLE.replace("\n", "\n,,,,\n"),
    ],
)
def test_a_spreadsheet_as_people_save_it(tmp_path, source):
    path = write(tmp_path / "c.csv", source)
    [contact] = loaded(path)
    assert (contact["name"], contact["tags"], skips(path)) == ("Zoë Li", ["Pals", "starred"], [])
    assert contact["emails"] == [{"label": "work", "value": f"{name}@x.test"} for name in "ab"]


def test_outlook_and_its_bad_rows(tmp_path):
    rows = [
        "Title,Last Name,Business Fax,Home Street,Home City,Birthday,Gender",
        "Dr,Wu,1,Elm,Oslo,0/0/00,Unspecified",
    ]
    path = write(tmp_path / "c.csv", "\n".join([*rows, ",Too,,,,,,many", ",Last", ',"Open']))
    wu, last = loaded(path)
    assert (wu["name"], wu["birthday"], last["name"]) == ("Dr Wu", "", "Last")
    assert wu["phones"] + wu["addresses"] == [
        {"label": "business fax", "value": "1"},
        {"label": "home", "value": "Elm, Oslo"},
    ]
    assert [place for place, _ in skips(path)] == ["line 3", "line 5"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_never_guessed(tmp_path, encoding):
    path = write(tmp_path / "c.csv", GOOGLE.encode(encoding))
    assert not loaded(path)
    assert "--encoding" in skips(path)[0][1]
    assert loaded(path, encoding)[0]["name"] == "Zoë Li"


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("14/3/1980", "1980-03-14"),
        ("3/14/1980", "1980-03-14"),
        ("3/4/1975", "3/4/1975"),
        ("19800314", "1980-03-14"),
        ("--02-29", "--02-29"),
        ("1604-02-01", "--02-01"),
        ("31/31/1980", "31/31/1980"),
    ],
)
def test_a_birthday_is_tidied_only_where_it_is_certain(typed, kept):
    assert birthday(typed) == kept
