import pytest
from playwright.sync_api import expect

from hashee_sdk import UserClient, new_vault_key
from tests.browser.driving import open_unlocked, sign_in, unlock

pytestmark = pytest.mark.browser


def stored(page):
    return page.evaluate("localStorage.getItem('hashee.vault')")


def test_the_first_visit_makes_a_key_and_enrols_it_only_once_it_is_saved(page, person, server):
    sent = []
    page.on("request", lambda request: sent.append(f"{request.url} {request.post_data}"))
    page.goto("/")
    shown = page.locator("#new-vault-key")
    expect(shown).to_contain_text("hvk_")
    key = shown.inner_text()
    page.reload()
    expect(shown).to_have_text(key)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text() == f"{key}\n"

    page.get_by_role("button", name="Continue").click()
    assert person.client.api.call("GET", "/v1/me")["keys"] is None
    page.get_by_label("I have saved").check()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("heading", name="First steps")).to_be_visible()

    UserClient(server.url, token=person.token, vault_key=key).add_notes([{"title": "From Python"}])
    page.goto("/notes/")
    expect(page.locator("#rows")).to_contain_text("From Python")
    assert key[4:] not in "".join(sent) + stored(page) + page.content()


def test_a_key_enrolled_elsewhere_meanwhile_is_not_replaced(page, person):
    page.goto("/")
    page.get_by_label("I have saved").check()
    person.client.catch_up()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("alert")).to_contain_text("another vault key")
    page.reload()
    page.get_by_role("button", name="Unlock vault").click()
    unlock(page, person.vault_key)
    assert stored(page)


@pytest.mark.parametrize("wrong", ["my password", new_vault_key()], ids=["no key", "another key"])
def test_a_wrong_key_gets_one_message_and_the_right_one_then_works(page, person, wrong):
    person.client.add_notes([{"title": "Mine"}])
    page.goto("/notes/")
    page.get_by_label("Vault key", exact=True).fill(wrong)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the vault key of this account.")
    assert stored(page) is None
    unlock(page, f" {person.vault_key.upper()} ")
    expect(page.locator("#rows")).to_contain_text("Mine")


def test_no_form_can_submit_the_key(page, person):
    person.client.catch_up()
    page.goto("/notes/")
    page.get_by_label("Vault key", exact=True).fill(person.vault_key)
    assert page.locator("#gate").evaluate("form => [form.method, [...new FormData(form)]]") == ["dialog", []]


def test_signing_out_forgets_the_key_in_every_tab(page, person):
    person.client.add_notes([{"title": "Mine"}])
    open_unlocked(page, person, "/notes/")
    other_tab = page.context.new_page()
    other_tab.goto("/notes/")
    expect(other_tab.locator("#rows")).to_contain_text("Mine")
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("[name=login]")).to_be_visible()
    assert stored(page) is None
    expect(other_tab.get_by_text("Mine")).to_have_count(0)


def test_the_stored_key_dies_with_its_login(page, person):
    open_unlocked(page, person, "/notes/")
    copy = stored(page)
    page.context.clear_cookies()
    page.reload()
    assert stored(page) is None
    sign_in(page, person.username, person.password)
    page.evaluate("copy => localStorage.setItem('hashee.vault', copy)", copy)
    page.reload()
    expect(page.get_by_role("heading", name="Unlock your vault")).to_be_visible()


def test_another_persons_login_forgets_the_key(page, person, people, server):
    open_unlocked(page, person, "/notes/")
    page.context.add_cookies([{"name": "sessionid", "value": next(people).login, "url": server.url}])
    page.goto("/agents/")
    assert stored(page) is None


def test_an_error_page_keeps_the_key(page, person):
    open_unlocked(page, person, "/notes/")
    page.goto("/no-such-page")
    assert stored(page)


def test_outside_a_secure_context_only_copying_is_lost(new_page, person, server):
    page = new_page(person)
    headers = {"Cookie": f"sessionid={person.login}"}

    def relay(route):
        route.fulfill(
            response=route.fetch(
                url=route.request.url.replace("http://hashee.test", server.url), headers=headers
            )
        )

    page.route("http://hashee.test/**", relay)
    page.goto("http://hashee.test/")
    assert not page.evaluate("isSecureContext")
    expect(page.locator("#new-vault-key")).to_contain_text("hvk_")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#toasts")).to_contain_text("only on HTTPS or localhost")
    assert page.evaluate("String(getSelection())").startswith("hvk_")
