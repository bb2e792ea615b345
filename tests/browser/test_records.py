from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.driving import open_unlocked
from tests.servers import connected_agent, granted

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)> & {count}"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def save(page):
    button(page, "Save").click()
    expect(page.locator("#editor")).to_be_hidden()


def titles(page):
    return page.locator("#rows [data-slot=title]")


def test_a_note_is_added_edited_and_deleted(page, person):
    open_unlocked(page, person, "/notes/")
    expect(page.get_by_text("No notes yet")).to_be_visible()
    button(page, "New note").click()
    page.get_by_label("Title").fill(MARKUP)
    page.get_by_label("Text").fill("第一行\nsecond line")
    page.locator("[data-field=tags]").fill("Work, #work，家, ")
    save(page)
    expect(titles(page)).to_have_text([MARKUP])
    [note] = person.client.notes()
    assert (note["title"], note["body"], note["tags"]) == (MARKUP, "第一行\nsecond line", ["Work", "家"])

    titles(page).click()
    page.get_by_label("Title").fill("Renamed")
    save(page)
    assert [(each["id"], each["title"]) for each in person.client.notes()] == [(note["id"], "Renamed")]

    titles(page).click()
    page.once("dialog", lambda question: question.accept())
    button(page, "Delete").click()
    expect(page.get_by_text("No notes yet")).to_be_visible()
    assert person.client.notes() == []


def test_an_edit_keeps_what_it_did_not_touch(page, person):
    body = {
        "kind": "note",
        "title": "Old",
        "body": "a\r\nb",
        "tags": ["Doe, Jane"],
        "properties": {"n": [1]},
        "later": 1,
    }
    sealed = person.client.seal_record("knowledge", str(uuid4()), body)
    person.client.api.call("POST", "/v1/items/knowledge", {"items": [sealed]})
    open_unlocked(page, person, "/notes/")
    titles(page).click()
    page.get_by_label("Title").fill("New")
    page.locator("[data-field=tags]").fill("Doe, Jane, x")
    save(page)
    [note] = person.client.notes()
    assert {name: note[name] for name in body} == body | {"title": "New", "tags": ["Doe, Jane", "x"]}


def test_two_edits_of_one_note_are_both_kept(page, person):
    [note_id] = person.client.add_notes([{"title": "Plan"}])
    open_unlocked(page, person, "/notes/")
    titles(page).click()
    page.get_by_label("Text").fill("mine")
    person.client.update_note(note_id, body="theirs")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("changed or deleted elsewhere")
    save(page)
    assert [note["body"] for note in person.client.notes()] == ["theirs", "mine"]


def test_a_failed_save_loses_nothing_and_a_retry_makes_no_twin(page, person):
    open_unlocked(page, person, "/notes/")
    button(page, "New note").click()
    page.get_by_label("Title").fill("Once")
    page.route("**/v1/items/knowledge", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.once("dialog", lambda question: question.dismiss())
    page.keyboard.press("Escape")
    save(page)
    assert [note["title"] for note in person.client.notes()] == ["Once"]


def test_search_and_tags_reach_every_page_of_the_collection(page, person):
    oldest = [
        {"title": "Ｚebra", "body": "周报 crossing", "tags": ["Rare", "work"]},
        {"title": "zebra", "tags": ["work"]},
    ]
    person.client.add_notes(oldest + [{"title": f"Note {n}"} for n in range(300)])
    person.client.add_bookmarks([{"title": "zebra", "url": "https://example.org"}])
    open_unlocked(page, person, "/notes/")
    expect(page.locator("#count")).to_have_text("302 in all")
    expect(titles(page)).to_have_count(50)
    button(page, "Show more").click()
    expect(titles(page)).to_have_count(250)
    page.get_by_label("Search").fill("ZEBRA")
    expect(titles(page)).to_have_text(["zebra", "Ｚebra"])
    button(page.locator("#tags"), "Rare").click()
    expect(titles(page)).to_have_text(["Ｚebra"])
    page.get_by_label("Search").fill("crossing 周报")
    expect(page.locator("#count")).to_have_text("1 of 302")
    page.get_by_label("Search").fill("giraffe")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_only_web_addresses_become_links(page, person):
    harmful = [
        "javascript:alert(1)",
        " JaVa\tScript:alert(1)",
        "data:text/html,x",
        "/settings/",
        "javascript://example.org/%0aalert(1)",
    ]
    person.client.add_bookmarks([{"url": url} for url in [*harmful, "example.org/a", "http://example.org/b"]])
    open_unlocked(page, person, "/bookmarks/")
    expect(titles(page)).to_have_count(7)
    links = page.locator("#rows a[href]").evaluate_all("links => links.map(link => link.href)")
    assert links == ["http://example.org/b", "https://example.org/a"]


def test_a_contact_keeps_its_lists(page, person):
    other = [{"label": "X-SKYPE", "value": "bob"}]
    address = [{"label": "home", "value": "1 Main St\nSpringfield"}]
    person.client.add_contacts(
        [
            {"name": "Bob", "phone": "1", "addresses": address, "other": other},
            {"name": "Zoe"},
            {"name": "ana"},
        ]
    )
    open_unlocked(page, person, "/contacts/")
    expect(titles(page)).to_have_text(["ana", "Bob", "Zoe"])
    button(page, "Bob").click()
    button(page, "Add an email address").click()
    page.keyboard.type("bob@example.org")
    button(page.get_by_role("group", name="Phone"), "Remove").click()
    save(page)
    bob = person.client.contacts()[-1]
    assert bob["emails"] == [{"label": "", "value": "bob@example.org"}]
    assert (bob["phones"], bob["addresses"], bob["other"]) == ([], address, other)


def test_both_profiles(page, person):
    person.client.set_profile({"full_name": "Alice Chen"})
    open_unlocked(page, person, "/settings/profile/")
    expect(page.get_by_label("Full name")).to_have_value("Alice Chen")
    page.get_by_label("Phone").fill("555")
    button(page, "Save private profile").click()
    expect(page.locator("#toasts")).to_contain_text("Saved")
    [profile] = person.client.records("profile")
    assert (profile["full_name"], profile["phone"]) == ("Alice Chen", "555")
    page.get_by_label("Display name").fill("Alice")
    button(page, "Save public profile").click()
    expect(page.locator(".menu-foot")).to_contain_text("Alice")


def test_a_note_written_here_reaches_an_agent_that_may_read_it(page, person):
    bot = connected_agent(person.client)
    grant = granted(
        person.client, bot, "knowledge:read", choices=[{"id": "knowledge:read", "tags": ["work"]}]
    )
    open_unlocked(page, person, "/notes/")

    def write(title, tag):
        button(page, "New note").click()
        page.get_by_label("Title").fill(title)
        page.locator("[data-field=tags]").fill(tag)
        save(page)

    write("Private", "home")
    with page.expect_response(
        lambda answer: answer.url.endswith("/wraps") and answer.request.post_data_json["done"]
    ):
        write("Shared", "WORK")
    read = bot.read_user_data(user_id=person.id, grant_id=grant.id, scope="knowledge:read")
    assert ([note["title"] for note in read], read.pending) == (["Shared"], 0)
