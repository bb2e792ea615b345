from datetime import timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import people, tokens
from accounts.authentication import still_valid
from accounts.cache import purge_memos
from accounts.models import SignInMemo
from core.actors import SYSTEM
from tests.accounts.visitors import name_in, signing_in, whole_database
from tests.cast import refused
from tests.factories import PASSWORD
from tests.servers import granted

pytestmark = pytest.mark.usefixtures("alice")
TOO_MANY = "Too many failed login attempts"


def test_the_name_is_matched_in_any_case_and_the_password_exactly():
    assert name_in(signing_in(" Alice ")) == "alice"
    assert name_in(signing_in("alice", PASSWORD.upper())) is None


def test_a_disabled_person_is_turned_away(alice):
    people.set_user_active(actor=SYSTEM, user_id=alice.user.id, active=False)
    browser = signing_in("alice")
    assert name_in(browser) is None
    assert "disabled" in browser.get(browser.answer.url).text


def test_disabling_a_person_stops_the_agents_that_they_made_for_everyone(alice, bob, bot):
    bob.connect(bot.made.connect_url)
    read = {"user_id": bob.id, "grant_id": granted(bob, bot, "profile:read").id, "scope": "profile:read"}
    stream = {tokens.authenticate(bot.made.token).credential}

    people.set_user_active(actor=SYSTEM, user_id=alice.user.id, active=False)
    with refused("UNAUTHENTICATED"):
        bot.read_user_data(**read)
    assert still_valid(stream) == set()

    people.set_user_active(actor=SYSTEM, user_id=alice.user.id, active=True)
    assert len(bot.read_user_data(**read)) == 1
    assert still_valid(stream) == stream


@pytest.mark.parametrize(("asked", "given"), [("/notes/", "/notes/"), ("//elsewhere.invalid/", "/")])
def test_next_stays_on_this_site(client, asked, given):
    assert (
        client.post("/accounts/login/", {"login": "alice", "password": PASSWORD, "next": asked}).url == given
    )


def test_the_database_holds_no_cookie_that_signs_in():
    browser = signing_in("alice")
    browser.post("/settings/data/reset-vault/", {"name": "alice"})
    assert browser.cookies["sessionid"].value not in whole_database()
    thief = Client()
    thief.cookies["sessionid"] = Session.objects.get().pk
    assert name_in(thief) is None


def test_signing_out_ends_the_login_on_the_server():
    browser, copy = signing_in("alice"), Client()
    copy.cookies["sessionid"] = browser.cookies["sessionid"].value
    assert name_in(copy) == "alice"
    browser.post("/accounts/logout/")
    assert name_in(copy) is None


def test_other_browsers_can_be_signed_out(bob):
    here, there, bobs = signing_in("alice"), signing_in("alice"), signing_in("bob")
    here.post("/settings/security/sign-out/")
    assert [name_in(each) for each in (here, there, bobs)] == ["alice", None, "bob"]


def test_guesses_at_one_account_are_limited_from_any_address(bob):
    for number in range(5):
        signing_in("alice", "wrong", REMOTE_ADDR=f"192.0.2.{number}")
    assert TOO_MANY in signing_in("ALICE").answer.text
    assert name_in(signing_in("bob")) == "bob"
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert name_in(signing_in("alice")) == "alice"


@pytest.mark.parametrize(("proxies", "neighbour_gets_in"), [(0, False), (1, True)])
def test_guesses_from_one_address_are_limited_whatever_it_claims(settings, proxies, neighbour_gets_in):
    settings.HASHEE_PROXIES = proxies
    for number in range(10):
        signing_in(f"guess{number}", HTTP_X_FORWARDED_FOR=f"198.51.100.{number}, 192.0.2.1")
    assert TOO_MANY in signing_in("alice", HTTP_X_FORWARDED_FOR="198.51.100.77, 192.0.2.1").answer.text
    assert bool(name_in(signing_in("alice", HTTP_X_FORWARDED_FOR="192.0.2.2"))) == neighbour_gets_in


def test_a_memo_is_added_once_until_it_expires():
    assert [cache.add("a", 1, 60), cache.add("a", 2, 60), cache.get("a")] == [True, False, 1]
    cache.set("b", [1.5], 10)
    with time_machine.travel(timezone.now() + timedelta(seconds=60)):
        assert [cache.get("a"), cache.add("a", 3, 60), cache.get("a")] == [None, True, 3]
        purge_memos()
    assert SignInMemo.objects.get().name == "a"


def test_a_bearer_request_reads_no_login(alice):
    browser = signing_in("alice")
    with CaptureQueriesContext(connection) as queries:
        answer = browser.get("/v1/me", headers={"Authorization": f"Bearer {alice.token}"})
    assert answer.status_code == 200
    assert not [query for query in queries if "django_session" in query["sql"]]
