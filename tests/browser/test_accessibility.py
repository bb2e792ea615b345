"""Each page, filled with awkward text, passes axe-core in both themes and fits a phone."""

import pytest
from playwright.sync_api import expect

from hashee_sdk.scopes import SCOPES
from tests.browser.driving import accessibility_faults, open_unlocked, overflows
from tests.servers import connected_agent, granted

pytestmark = pytest.mark.browser

LONG = "W" * 80


def check(page):
    for scheme, width in [("light", 1200), ("dark", 360)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert accessibility_faults(page) == [], (page.url, scheme)
        assert not overflows(page), page.url


def test_a_new_account(page):
    page.goto("/")
    page.get_by_label("I have saved").check()
    check(page)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("First steps")).to_be_visible()
    check(page)


def test_records(page, person):
    person.client.add_bookmarks(
        [{"title": LONG, "url": f"https://example.org/{LONG}", "body": LONG, "tags": [LONG, "a"]}]
    )
    person.client.add_contacts([{"name": LONG, "email": LONG}])
    open_unlocked(page, person, "/settings/profile/")
    check(page)
    for path in ("/bookmarks/", "/contacts/"):
        page.goto(path)
        expect(page.locator("#rows li")).to_have_count(1)
        check(page)
    page.locator("#rows .stretch").click()
    check(page)


def test_agents_and_requests(page, person):
    bot = connected_agent(person.client, LONG)
    grant = granted(person.client, bot, *SCOPES)
    bot.read_user_data(user_id=person.id, grant_id=grant.id, scope="knowledge:read")
    bot.release(grant.id, scope="contacts:read")
    person.client.share(person.client.create_session(LONG).id)
    request = bot.request_access(user_id=person.id, scopes=SCOPES, reason=LONG * 3)
    open_unlocked(page, person, request.url)
    check(page)
    answered = f"/requests/{person.client.api.call('GET', f'/v1/grants/{grant.id}')['request_id']}/"
    for path in (
        "/",
        "/agents/",
        "/agents/new/",
        f"/agents/{bot.id}/",
        bot.connect_url,
        answered,
        "/notifications/",
        "/none",
    ):
        page.goto(path)
        check(page)


def test_the_menu_opens_by_keyboard_on_a_phone_without_scripts(new_page, person):
    page = new_page(person, java_script_enabled=False, viewport={"width": 360, "height": 640})
    page.goto("/agents/")
    notes = page.get_by_role("link", name="Notes")
    expect(notes).to_be_hidden()
    page.get_by_role("button", name="Menu").press("Enter")
    notes.press("Enter")
    expect(page.get_by_role("heading", name="Notes", exact=True)).to_be_visible()
