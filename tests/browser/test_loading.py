"""How a page gets its files and its first answers."""

import re
from collections import Counter

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.driving import open_unlocked, unlock
from tests.servers import connected_agent

pytestmark = pytest.mark.browser


def test_bundled_files_are_kept_for_good_and_others_are_not(page, person, server):
    page.goto("/notes/")
    paths = set(re.findall(r'"(/static/[^"]+)"', page.content()))
    assert len(paths) == 5
    for path in paths:
        headers = httpx.get(server.url + path).raise_for_status().headers
        assert "immutable" in headers["Cache-Control"]
        assert headers["Content-Encoding"] == "gzip"
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert httpx.get(server.url + path, headers={"If-None-Match": headers["ETag"]}).status_code == 304
    assert "immutable" not in httpx.get(f"{server.url}/static/admin/css/base.css").headers["Cache-Control"]


def test_each_preloaded_answer_is_the_one_that_the_script_uses(page, person):
    talk = connected_agent(person.client).conversation_with(person.id)
    open_unlocked(page, person, "/contacts/")
    for path in ("/notes/", "/sessions/", f"/sessions/{talk}/"):
        page.goto(path)
        expect(page.locator("main > [aria-busy=false]")).to_be_attached()
        calls = page.evaluate(
            "performance.getEntriesByType('resource').map((each) => [each.name, each.initiatorType])"
        )
        reads = Counter(by for url, by in calls if "/v1/" in url and not re.search("/wraps|/events", url))
        assert reads == {"link": page.locator("link[as=fetch]").count()}


def test_a_key_entered_before_libsodium_has_come_is_not_lost(page, person):
    person.client.add_notes([{"title": "Mine"}])
    held = []
    page.route("**/sodium-*.js", lambda route: held.append(route))
    page.goto("/notes/", wait_until="commit")
    expect(page.get_by_label("Vault key", exact=True)).to_be_focused()
    page.keyboard.type(f"{person.vault_key}\n")
    held[0].continue_()
    expect(page.locator("#rows")).to_contain_text("Mine")


def test_a_page_unlocked_late_shows_what_is_there_by_then(page, person):
    person.client.add_notes([{"title": "Early"}])
    with page.expect_response("**/packed?*"):
        page.goto("/notes/")
    person.client.add_notes([{"title": "Late"}])
    unlock(page, person.vault_key)
    expect(page.locator("#rows [data-slot=title]")).to_have_text(["Late", "Early"])
