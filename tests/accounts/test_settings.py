import re
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from accounts.models import Token, User
from tests.accounts.visitors import confirmed, name_in, signing_in, whole_database, with_second_factor
from tests.cast import person, refused
from tests.servers import granted

RESET, DELETE = "/settings/data/reset-vault/", "/settings/data/delete-account/"


def me(token):
    return Client().get("/v1/me", headers={"Authorization": f"Bearer {token}"}).json()


@pytest.mark.parametrize("full_access", [False, True])
def test_a_token_is_shown_once_shows_its_use_and_can_be_revoked(alice, full_access):
    browser = signing_in("alice")
    made = browser.post("/settings/tokens/new/", {"name": "<laptop>", "full_access": full_access})
    token = re.search(r"hsu_\w{64}", made.text)[0]
    Token.objects.filter(name="test").delete()

    page = browser.get("/settings/tokens/").text
    assert "&lt;laptop&gt;" in page
    assert "Never used" in page
    assert token not in page + whole_database() + str(browser.cookies)
    assert me(token)["data"]["full_access"] is full_access
    assert "Last used" in browser.get("/settings/tokens/").text

    browser.post(f"/settings/tokens/{Token.objects.get().id}/revoke")
    assert me(token)["code"] == "UNAUTHENTICATED"


def test_another_person_can_neither_see_nor_revoke_a_token(alice, bob):
    token_id, browser = Token.objects.get(user=alice.user).id, signing_in("bob")
    assert str(token_id) not in browser.get("/settings/tokens/").text
    browser.post(f"/settings/tokens/{token_id}/revoke")
    assert me(alice.token)["code"] == "OK"


def test_a_browser_left_signed_in_makes_no_token(alice):
    browser = signing_in("alice")
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert browser.post("/settings/tokens/new/", {"name": "x"}).url.startswith("/accounts/confirm/")
    assert Token.objects.count() == 1


@pytest.mark.parametrize("page", [RESET, DELETE])
def test_what_cannot_be_undone_needs_the_password_just_now_and_the_name(alice, page):
    alice.add_notes([{"title": "Kept", "body": "Yes."}])
    assert signing_in("alice").post(page, {"name": "alice"}).url.startswith("/accounts/confirm/")
    browser = confirmed("alice")
    assert "not your username" in browser.post(page, {"name": "bob"}).text
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert browser.post(page, {"name": "alice"}).url.startswith("/accounts/confirm/")
    assert len(list(alice.notes())) == 1


def test_resetting_the_vault_ends_access_and_keeps_the_account(alice, bot):
    grant, browser = granted(alice, bot, "knowledge:read"), confirmed("alice")
    assert browser.post(RESET, {"name": "Alice"}).url == "/"
    assert User.objects.get().keys is None
    assert name_in(browser) == "alice"
    with refused("GRANT_REVOKED"):
        bot.read_user_data(user_id=alice.id, grant_id=grant.id, scope="knowledge:read")


def test_deleting_the_account_leaves_no_way_in_and_no_name(alice, bot):
    browser = confirmed("alice")
    other = with_second_factor("alice")[0]
    browser.post(DELETE, {"name": "alice"})
    assert not User.objects.exists()
    assert (name_in(browser), name_in(other), me(bot.made.token)["code"]) == (None, None, "UNAUTHENTICATED")
    assert "alice" not in whole_database().lower()


def test_the_only_admin_cannot_leave_others_without_one(root, alice):
    assert confirmed("root").post(DELETE, {"name": "root"}).status_code == 409


def test_a_key_that_a_reset_retired_cannot_be_enrolled_again(alice):
    alice.add_notes([{"title": "Lost", "body": "Yes."}])
    confirmed("alice").post(RESET, {"name": "alice"})
    with refused("KEY_INVALID", match="retired"):
        person(alice.user, vault_key=alice.vault_key).add_notes([{"title": "Again", "body": ""}])
    assert person(alice.user).add_notes([{"title": "Fresh", "body": ""}])


def test_a_form_from_elsewhere_gets_our_own_page(db):
    answer = Client(enforce_csrf_checks=True).post("/accounts/login/")
    assert answer.status_code == 403
    assert "reload the page" in answer.text
