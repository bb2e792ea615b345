from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone

from accounts import invitations
from accounts.models import Invitation, User
from accounts.tokens import digest_of
from core.actors import SYSTEM
from hashee_sdk import HasheeError
from tests.accounts.visitors import logged, name_in, new_password, signing_in, whole_database
from tests.cast import refused

pytestmark = pytest.mark.django_db


def sign_up(path, name, browser=None, **fields):
    return (browser or Client()).post(path, {"username": name, **new_password(), **fields})


def test_a_link_makes_one_ordinary_account_and_signs_it_in(client):
    call_command("invite", stdout=(printed := StringIO()))
    url = printed.getvalue().strip()

    assert sign_up(url, "carol", client).url == "/"

    assert name_in(client) == "carol"
    assert not User.objects.get().is_staff
    assert sign_up(url, "dave").status_code == 404
    assert logged("invitation") == ["CREATE", "UPDATE"]


def test_only_the_digest_is_kept(client):
    path = invitations.invite(actor=SYSTEM)
    client.get(path)
    assert path[-64:] not in whole_database()
    assert sign_up(f"/invite/{digest_of(path[-64:])}", "carol").status_code == 404


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"username": "ALICE"}, "This name is taken"),
        ({"username": "ａlice"}, "This name is taken"),
        ({"username": "a b"}, "Enter a valid username"),
        ({"username": "a\0b"}, "Null characters"),
        (new_password("short"), "too short"),
        (new_password("password123"), "too common"),
        ({"password2": "something else again"}, "The two passwords differ"),
    ],
)
def test_a_refused_form_leaves_the_link_working(alice, fields, problem):
    path = invitations.invite(actor=SYSTEM)
    assert problem in sign_up(path, "carol", **fields).text
    assert sign_up(path, "carol").status_code == 302


def test_a_link_expires_or_is_revoked(root):
    path = invitations.invite(actor=root.actor, days=2)
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert sign_up(path, "carol").status_code == 404
    invitations.revoke(actor=root.actor, invitation_id=Invitation.objects.get().pk)
    assert sign_up(path, "carol").status_code == 404
    assert logged("invitation") == ["CREATE", "DELETE"]


def test_only_an_admin_invites(auditor):
    with refused("FORBIDDEN"):
        invitations.invite(actor=auditor.actor)


def test_there_is_no_other_way_to_sign_up(client):
    for path in ("/accounts/signup/", "/accounts/3rdparty/signup/", "/accounts/oidc/name/"):
        assert sign_up(path, "carol").status_code == 404


def test_accepting_while_signed_in_changes_account(alice):
    browser = signing_in("alice")
    sign_up(invitations.invite(actor=SYSTEM), "carol", browser)
    assert name_in(browser) == "carol"


def test_only_the_newest_first_admin_link_works():
    older, newer = invitations.invite_first_admin(), invitations.invite_first_admin()
    assert sign_up(older, "mallory").status_code == 404
    sign_up(newer, "carol")
    assert User.objects.get().is_superuser
    assert invitations.invite_first_admin() is None


def test_the_first_admin_link_dies_once_there_is_an_admin():
    path = invitations.invite_first_admin()
    call_command("create_user", "root", "--admin", stdout=StringIO())
    assert sign_up(path, "mallory").status_code == 404


def test_of_many_who_race_for_a_link_one_wins(transactional_db):
    digest = digest_of(invitations.invite(actor=SYSTEM)[-64:])

    def attempt(number):
        try:
            return invitations.accept(digest=digest, username=f"racer{number}", password="x") and "OK"
        except HasheeError as error:
            return error.code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(attempt, range(6))) == ["NOT_FOUND"] * 5 + ["OK"]
    assert User.objects.count() == 1
