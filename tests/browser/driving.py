"""Driving the system's Chromium, for tests and benchmarks."""

import json
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from hashee_sdk import UserClient, new_vault_key
from tests.servers import ROOT, Account

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
PASSWORD = "correct horse battery staple"

# One process makes many people, each with a login, since starting Django and hashing a password are slow.
_MAKE_PEOPLE = f"""
import json, uuid
from django.contrib.auth.hashers import make_password
from django.test import Client
from accounts.models import User
from accounts.tokens import create_personal_token
from core.actors import SYSTEM

password = make_password({PASSWORD!r})
for _ in range(30):
    user = User.objects.create(username="user" + uuid.uuid4().hex[:8], password=password)
    token = create_personal_token(actor=SYSTEM, user_id=user.id, name="test", full_access=True)
    browser = Client()
    browser.force_login(user)
    print(json.dumps([str(user.id), user.username, token, browser.session.session_key]))
"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


def people(server):
    """Endless new accounts, each with a `.login` cookie. `.client` enrols the vault key on first use."""
    while True:
        for line in server.manage("shell", "-v0", "-c", _MAKE_PEOPLE).stdout.splitlines():
            user_id, username, token, login = json.loads(line)
            key = new_vault_key()
            account = Account(
                user_id, username, PASSWORD, token, key, UserClient(server.url, token=token, vault_key=key)
            )
            account.login = login
            yield account


def new_page(browser, server, account=None, **options):
    """A page in a browser of its own; signed in, but locked, if an account from `people` is given."""
    context = browser.new_context(base_url=server.url, **options)
    if account:
        context.add_cookies([{"name": "sessionid", "value": account.login, "url": server.url}])
    return context.new_page()


def sign_in(page, username, password):
    """Fill in the sign-in form that the page shows."""
    page.fill("[name=login]", username)
    page.fill("[name=password]", password)
    with page.expect_navigation():
        page.press("[name=password]", "Enter")


def unlock(page, vault_key):
    """Answer the page's question for the vault key."""
    page.get_by_label("Vault key", exact=True).fill(vault_key)
    page.keyboard.press("Enter")
    page.locator("#gate").wait_for(state="detached")


def open_unlocked(page, account, path):
    """Open a page that needs the vault key, in a browser that has not had it yet."""
    account.client.catch_up()  # Enrols the key.
    page.goto(path)
    # Unlocking goes on to let grants catch up, which a test is quick enough to run into.
    with page.expect_response("**/v1/wraps"):
        unlock(page, account.vault_key)


def accessibility_faults(page):
    """What axe-core finds on the page as it stands."""
    page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8") + ";0")
    found = page.evaluate("axe.run({preload: false})")["violations"]
    return [f"{fault['id']}: {node['html']}" for fault in found for node in fault["nodes"]]


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
