"""The log page, the admin and `hashee verify`, against a real server."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import browser, new_page, people  # noqa: F401
from tests.browser.driving import accessibility_faults, overflows, sign_in
from tests.servers import connected_agent, granted

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def owner(people):  # noqa: F811
    account = next(people)
    agent = connected_agent(account.client, "ReadingBot")
    grant = granted(account.client, agent, "profile:read")
    agent.read_user_data(user_id=account.id, grant_id=grant.id, scope="profile:read")
    return account


def test_a_person_verifies_and_filters_without_javascript(server, owner, new_page):  # noqa: F811
    env = os.environ | {"HASHEE_URL": server.url, "HASHEE_TOKEN": owner.token}
    command = [sys.executable, "-c", "from hashee_sdk.cli import main; main()", "verify"]
    assert subprocess.check_output(command, env=env, text=True).startswith("Your log verifies")
    page = new_page(owner, java_script_enabled=False)
    page.goto("/log/")
    page.get_by_label("Action").select_option("read")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr")).to_contain_text("Sealed")


def test_an_auditor_signs_in_and_follows_a_grant_on_a_phone(server, owner, new_page):  # noqa: F811
    auditor, page = server.account(None, "--auditor"), new_page(viewport={"width": 360, "height": 740})
    page.goto("/admin/")
    sign_in(page, auditor.username, auditor.password)
    assert (accessibility_faults(page), overflows(page)) == ([], False)
    page.get_by_role("navigation", name="Lists").get_by_role("link", name="Access log").click()
    page.get_by_label("Search").fill(owner.id)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert (accessibility_faults(page), overflows(page)) == ([], False)
    page.locator(".rows a[href*='/grants/grant/']").first.click()
    expect(page.locator(".lead")).to_contain_text(f"From {owner.username} to ReadingBot")
