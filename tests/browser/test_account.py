"""Accounts as a person meets them: under the real policy on content, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.accounts.provider import Provider
from tests.browser.driving import accessibility_faults, open_unlocked, overflows, sign_in
from tests.ops.probes import totp
from tests.servers import Server

pytestmark = pytest.mark.browser
PASSWORD = "a wholly different phrase"
PHONE = {"width": 360, "height": 740}


def press(page, name, role="button"):
    """And require that the page that follows is fit to use."""
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()
    assert (accessibility_faults(page), overflows(page)) == ([], False)


def test_from_an_invitation_to_a_token_and_two_step_sign_in(server, new_page):
    page = new_page(viewport=PHONE)
    page.goto(server.manage("invite").stdout.strip())
    assert accessibility_faults(page) == []
    page.get_by_label("Username").fill("newcomer")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("The same password again").fill(PASSWORD)
    press(page, "Create account")
    expect(page.locator("#new-vault-key")).to_contain_text("hvk_")

    page.goto("/settings/tokens/")
    press(page, "New token", "link")
    page.get_by_label("Name").fill("laptop")
    press(page, "Create token")
    expect(page.locator("#token")).to_contain_text("hsu_")
    press(page, "Done", "link")

    press(page, "Signing in", "link")
    press(page, "Set up", "link")
    assert page.locator(".qr-code").evaluate("picture => picture.naturalWidth") > 0
    page.get_by_label("Code", exact=True).fill(totp(page.locator("#totp-key").inner_text()))
    press(page, "Turn on")
    recovery_code = page.locator("#recovery-codes").inner_text().split()[0]

    page.goto("/accounts/logout/")
    press(page, "Sign out")
    sign_in(page, "newcomer", PASSWORD)
    page.get_by_label("Code").fill(recovery_code)
    press(page, "Sign in")
    assert page.url == f"{server.url}/"


def test_resetting_the_vault_replaces_the_key_that_the_browser_holds(page, person):
    person.client.add_notes([{"title": "Lost for good", "body": "Yes."}])
    open_unlocked(page, person, "/notes/")
    page.goto("/settings/data/")
    press(page, "Reset vault", "link")
    page.get_by_label("Password").fill(person.password)
    press(page, "Continue")
    page.get_by_label("Type your username to confirm").fill(person.username)
    press(page, "Erase everything and reset")

    expect(page.locator("#new-vault-key")).to_contain_text("hvk_")
    assert page.locator("#new-vault-key").inner_text() != person.vault_key


def test_the_policy_on_forms_lets_people_reach_the_provider(new_page, tmp_path):
    with Provider() as provider, Server(tmp_path, HASHEE_WORKERS="1", **provider.settings) as server:
        provider.claims = {"sub": "1", "preferred_username": "carol"}
        page = new_page(on=server)
        page.goto(server.manage("invite").stdout.strip())
        page.get_by_role("button", name="Continue with Example ID").click()
        expect(page.get_by_label("Username")).to_have_value("carol")
        press(page, "Create account")
        expect(page.locator("#new-vault-key")).to_contain_text("hvk_")
