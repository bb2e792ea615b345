from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts import people, second_factor
from core.actors import SYSTEM
from tests.accounts.visitors import logged, name_in, signing_in, whole_database, with_second_factor
from tests.ops.probes import totp

pytestmark = pytest.mark.usefixtures("alice")
PAGE = "/settings/security/two-step/"


def entering(code):
    browser = signing_in("alice")
    browser.answer = browser.post("/accounts/login/code/", {"code": code})
    return browser


def test_a_wrong_code_does_not_turn_it_on(alice):
    browser = signing_in("alice")
    browser.get(PAGE)
    assert "Incorrect code" in browser.post(PAGE, {"code": "12345"}).text
    assert not second_factor.is_on(alice.user.id)


def test_the_password_alone_opens_nothing():
    with_second_factor("alice")
    browser = signing_in("alice")
    assert browser.answer.url == "/accounts/login/code/"
    assert name_in(browser) is None
    assert browser.post(f"{PAGE}off/").url.startswith("/accounts/login/")
    assert browser.post("/accounts/login/code/", {}).status_code == 200


def test_a_code_works_once():
    code = totp(with_second_factor("alice")[1], 1)
    assert [name_in(entering(code)), name_in(entering(code))] == ["alice", None]


def test_a_recovery_code_works_once_and_new_ones_replace_it(alice):
    browser, _, codes = with_second_factor("alice")
    assert [name_in(entering(codes[0])), name_in(entering(codes[0]))] == ["alice", None]
    assert "9 recovery codes are left" in browser.get("/settings/security/").text
    assert codes[1] not in browser.get(PAGE).text
    browser.post(f"{PAGE}codes/")
    assert name_in(entering(codes[1])) is None
    assert second_factor.codes_left(alice.user.id) == 10


def test_guesses_are_limited_across_sign_ins():
    _, secret, _ = with_second_factor("alice")
    for _ in range(5):
        entering("12345")
    assert name_in(entering(totp(secret))) is None


def test_someone_disabled_half_way_is_turned_away(alice):
    _, secret, _ = with_second_factor("alice")
    browser = signing_in("alice")
    people.set_user_active(actor=SYSTEM, user_id=alice.user.id, active=False)
    assert browser.post("/accounts/login/code/", {"code": totp(secret)}).url == "/accounts/inactive/"


def test_the_database_holds_neither_secret_nor_codes():
    _, secret, codes = with_second_factor("alice")
    stored = whole_database()
    assert secret not in stored
    assert not [code for code in codes if f"'{code}'" in stored]


def test_under_another_secret_key_it_fails_closed_and_says_why(settings):
    _, secret, _ = with_second_factor("alice")
    settings.SECRET_KEY = "another"
    browser = entering(totp(secret))
    assert name_in(browser) is None
    assert "secret key has changed" in browser.answer.text


def test_turning_it_off_needs_a_recent_sign_in(alice):
    browser, _, _ = with_second_factor("alice")
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        browser.post(f"{PAGE}off/")
    assert second_factor.is_on(alice.user.id)
    browser.post(f"{PAGE}off/")
    assert name_in(signing_in("alice")) == "alice"
    assert logged("second_factor") == ["CREATE", "DELETE"]
