from itertools import pairwise

from django.test import Client

from hashee_sdk.formats.primitives import b64, unframe


def segments(person):
    return person.api.call("GET", "/v1/items/knowledge/segments")


def test_segments_cover_a_collection_once_and_a_change_alters_only_those_near_it(alice):
    assert segments(alice) == []
    ids = alice.add_notes({"title": f"Note {n}"} for n in range(1500))
    alice.add_contacts([{"name": "In another collection"}])
    before = segments(alice)
    assert sum(each["count"] for each in before) == 1500
    assert all(newer["first"] == older["last"] + 1 for newer, older in pairwise(before))

    alice.delete_notes([ids[700]])
    changed = [each for each in segments(alice) if each not in before]
    assert [each["first"] <= 701 <= each["last"] for each in changed] == [True]
    assert changed[0]["version"] not in {each["version"] for each in before}


def test_a_packed_page_holds_what_the_json_page_does(alice):
    alice.add_notes({"title": f"Note {n}"} for n in range(3))
    browser = Client()
    browser.force_login(alice.user)
    for query in ("limit=2", "order=newest&cursor=3", "cursor=3"):
        page = browser.get(f"/v1/items/knowledge?{query}").json()["data"]
        cursor, records = unframe(browser.get(f"/v1/items/knowledge/packed?{query}").content)
        parts = unframe(records)
        assert cursor.decode() == (page["next_cursor"] or "0")
        assert [
            (int(number), *map(b64, unframe(item)))
            for number, item in zip(parts[::2], parts[1::2], strict=True)
        ] == [
            (item["revision"], item["header"], item["body"], item["signature"], "") for item in page["items"]
        ]
