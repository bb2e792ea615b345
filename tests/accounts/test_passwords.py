import re
import threading
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from accounts import passwords
from accounts.authentication import actor_of, still_valid
from accounts.models import User
from tests.accounts.visitors import (
    NEW_PASSWORD,
    confirmed,
    logged,
    name_in,
    new_password,
    signing_in,
    whole_database,
    with_second_factor,
)
from tests.cast import person, refused

CHANGE = "/settings/security/password/"


def test_a_change_needs_the_old_password(alice):
    browser = signing_in("alice")
    assert browser.post(CHANGE, new_password()).url == f"/accounts/confirm/?next={CHANGE}"
    assert "not your password" in browser.post("/accounts/confirm/", {"password": "wrong"}).text
    assert browser.post(CHANGE, new_password()).url.startswith("/accounts/confirm/")
    assert NEW_PASSWORD not in whole_database()
    assert name_in(signing_in("alice")) == "alice"


def test_a_change_signs_out_other_browsers_and_their_streams_and_loses_nothing(alice):
    alice.add_notes([{"title": "Kept", "body": "Yes."}])
    here, there = confirmed("alice"), signing_in("alice")
    stream = {actor_of(there.get("/").wsgi_request).credential}
    assert still_valid(stream) == stream

    here.post(CHANGE, new_password())

    assert still_valid(stream) == set()
    assert (name_in(here), name_in(there)) == ("alice", None)
    assert (name_in(signing_in("alice")), name_in(signing_in("alice", NEW_PASSWORD))) == (None, "alice")
    assert [note["title"] for note in alice.notes()] == ["Kept"]
    assert logged("password") == ["UPDATE"]


def test_an_admins_link_works_once_and_lifts_a_lockout(alice, root, client):
    stolen = signing_in("alice")
    for _ in range(5):
        signing_in("alice", "forgotten")
    path = passwords.reset_link(actor=root.actor, user_id=alice.user.id)
    assert "alice" in client.get(path).text
    assert path[-64:] not in whole_database()

    client.post(path, new_password())

    assert (name_in(client), name_in(stolen)) == ("alice", None)
    assert name_in(signing_in("alice", NEW_PASSWORD)) == "alice"
    assert Client().post(path, new_password("yet another phrase")).status_code == 404
    assert logged("password.link") == ["CREATE"]


def test_a_link_ends_with_time_a_newer_link_or_a_new_password(alice, root, client):
    older, newer = (passwords.reset_link(actor=root.actor, user_id=alice.user.id) for _ in range(2))
    passwords.link_to_mail(alice.user.id)
    assert (client.get(older).status_code, client.get(newer).status_code) == (404, 200)
    with time_machine.travel(timezone.now() + timedelta(hours=24)):
        assert client.get(newer).status_code == 404
    confirmed("alice").post(CHANGE, new_password())
    assert client.get(newer).status_code == 404


def test_only_an_admin_makes_a_link(alice, auditor):
    with refused("FORBIDDEN"):
        passwords.reset_link(actor=auditor.actor, user_id=alice.user.id)


@pytest.mark.parametrize(("drop", "signed_in"), [(False, None), (True, "alice")])
def test_a_link_passes_the_second_step_only_if_the_admin_says_so(alice, root, client, drop, signed_in):
    with_second_factor("alice")
    client.post(
        passwords.reset_link(actor=root.actor, user_id=alice.user.id, drop_second_factor=drop), new_password()
    )
    assert name_in(client) == signed_in


def test_without_mail_the_page_sends_people_to_an_admin(db, client, mailoutbox):
    assert "Ask an admin" in client.post("/accounts/forgot/", {"name": "alice"}).text
    assert not mailoutbox


@pytest.fixture
def forgot(settings, transactional_db):
    settings.HASHEE_SENDS_MAIL, settings.HASHEE_BASE_URL = True, "http://testserver"

    def ask(name):
        before = set(threading.enumerate())
        answer = Client().post("/accounts/forgot/", {"name": name}, headers={"Host": "localhost:666"})
        for thread in set(threading.enumerate()) - before:
            thread.join(10)
        return answer.status_code

    return ask


def link_in(message):
    return re.search(r"http://testserver(\S+)", message.body)[1]


def test_a_reset_is_mailed_only_to_a_confirmed_address(forgot, mailoutbox, client):
    person(username="alice"), person(username="bob")
    browser = signing_in("alice")
    browser.post("/settings/security/email/", {"address": "alice@example.org"})
    confirmation = link_in(mailoutbox.pop())
    assert signing_in("bob").get(confirmation).status_code == 404
    assert (forgot("alice"), forgot("nobody"), mailoutbox) == (302, 302, [])

    browser.get(confirmation)
    assert forgot("Alice@example.org") == 302

    [message] = mailoutbox
    assert message.to == ["alice@example.org"]
    client.post(link_in(message), new_password())
    assert name_in(client) == "alice"


def test_removing_an_address_ends_the_links_sent_to_it(forgot, mailoutbox, client):
    person(username="alice", email="alice@example.org")
    forgot("alice")
    signing_in("alice").post("/settings/security/email/", {"address": ""})
    assert User.objects.get().email == ""
    assert client.get(link_in(mailoutbox[0])).status_code == 404


def test_nobody_can_flood_a_mailbox(forgot, mailoutbox):
    person(username="alice", email="alice@example.org")
    assert [forgot("alice") for _ in range(4)] == [302, 302, 302, 429]
    assert len(mailoutbox) == 3
