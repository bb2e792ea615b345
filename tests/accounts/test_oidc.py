"""Against a real server, since the provider is chosen at start-up."""

from uuid import uuid4

import pytest

from tests.accounts.provider import Provider
from tests.ops.probes import Browser, totp
from tests.servers import Server

pytestmark = pytest.mark.slow
START, LINK = "/accounts/oidc/", "/settings/security/oidc/link/"


@pytest.fixture(scope="module")
def provider():
    with Provider() as running:
        yield running


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("oidc"), HASHEE_WORKERS="1", **provider.settings) as running:
        yield running


@pytest.fixture(autouse=True)
def _someone_new(provider):
    provider.claims, provider.broken = {"sub": uuid4().hex, "preferred_username": "carol"}, False


@pytest.fixture(scope="module")
def account(server):
    return server.account("alice")


def through_provider(browser, path=START, **fields):
    browser.page = browser.get(browser.submit(path, **fields).headers["Refresh"].partition("url=")[2])
    return browser


def test_a_stranger_gets_no_account_and_nobody_elses(server, provider, account):
    provider.claims |= {"preferred_username": "alice"}
    browser = through_provider(Browser(server.url), invitation="0" * 64)
    assert browser.page.status_code == 403
    assert browser.submit("/accounts/oidc/name/", username="mallory").url.path == "/accounts/login/"
    assert browser.username is None


def test_a_linked_identity_signs_in_until_it_is_unlinked(server, account):
    owner = through_provider(Browser(server.url).sign_in(account), LINK)

    browser = through_provider(Browser(server.url), next="/notes/")
    assert (browser.username, browser.page.url.path) == ("alice", "/notes/")
    assert through_provider(Browser(server.url).sign_in(server.account()), LINK).page.status_code == 409

    owner.submit("/settings/security/oidc/unlink/")
    assert through_provider(Browser(server.url)).username is None


@pytest.mark.parametrize("lie", [{"aud": "another app"}, {"iss": "https://other.invalid"}, {"exp": 1}, None])
def test_a_token_that_is_not_for_us_or_a_refusal_signs_nobody_in(server, provider, account, lie):
    through_provider(Browser(server.url).sign_in(account), LINK)
    provider.claims = lie and provider.claims | lie
    browser = through_provider(Browser(server.url))
    assert (browser.page.status_code, browser.username) == (401, None)


def test_an_answer_meant_for_another_browser_is_refused(server, account):
    through_provider(Browser(server.url).sign_in(account), LINK)
    leaving, victim = Browser(server.url).submit(START), Browser(server.url)
    assert victim.get(leaving.headers["Refresh"].partition("url=")[2]).status_code == 401
    assert victim.username is None


def test_a_provider_that_is_down_gets_a_page_that_says_so(server, provider):
    provider.broken = True
    assert "could not be reached" in Browser(server.url).submit(START).text


def test_an_invitation_makes_one_account_without_a_password(server, provider):
    link = server.manage("invite").stdout.strip()
    browser = through_provider(Browser(server.url), invitation=link[-64:])
    assert 'value="carol"' in browser.page.text
    browser.submit("/accounts/oidc/name/", username="carol")
    assert (browser.username, browser.get(link).status_code) == ("carol", 404)
    assert browser.submit("/settings/security/oidc/unlink/").status_code == 409

    assert "Continue with Example ID" in browser.get("/accounts/confirm/").text
    assert through_provider(browser, next="/settings/data/reset-vault/").page.url.path.endswith(
        "reset-vault/"
    )
    assert provider.asked["prompt"] == "login"

    secret = browser.turn_on_second_step()
    other = through_provider(Browser(server.url))
    assert other.username is None
    other.submit("/accounts/login/code/", code=totp(secret))
    assert other.username == "carol"


def test_the_operator_can_let_the_provider_admit_people(provider, tmp_path):
    with Server(tmp_path, HASHEE_WORKERS="1", HASHEE_OIDC_SIGN_UP="true", **provider.settings) as open_server:
        browser = through_provider(Browser(open_server.url))
        browser.submit("/accounts/oidc/name/", username="dave")
        assert browser.username == "dave"
        assert browser.get("/admin/").status_code == 403
