from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from shares.models import PUBLIC_LINKS, KeyBlock, Share
from shares.services import purge_expired, set_public_links
from tests.cast import refused
from tests.shares.helpers import allow_public_links, audit_rows, chat, http, session_with, signed_in


@pytest.fixture
def session(alice):
    return session_with(alice, chat(1))


def post(owner, session, body):
    headers = {"Hashee-Session-Key": owner.session_key(session)}
    return owner.api.call("POST", f"/v1/sessions/{session}/share", body, headers=headers)


def test_they_are_off_by_default(alice, session):
    with refused("PUBLIC_LINKS_DISABLED", 400):
        alice.share(session, public_days=7)


def test_one_opens_without_a_login_and_is_logged_as_anonymous(alice, session):
    allow_public_links()
    share = alice.share(session, public_days=3)

    assert share.expires_at - share.created_at == timedelta(days=3)
    for address in (share.url, f"/share/{share.token}", f"/v1/share/public/{share.token}"):
        assert "answer 1" in http().get(address).text
    assert [row.actor_kind for row in audit_rows()] == ["user", "anonymous", "anonymous", "anonymous"]


def test_one_lasts_seven_days_unless_told(alice, session):
    allow_public_links()
    post(alice, session, {"publicLink": True})

    share = alice.get_share(session)

    assert share.expires_at - share.created_at == timedelta(days=7)


@pytest.mark.parametrize(
    "body",
    [{"publicLink": True, "expiresInDays": days} for days in (0, 366, -1, 1.5, "x")] + [{"expiresInDays": 3}],
)
def test_a_bad_lifetime_is_refused(alice, session, body):
    allow_public_links()

    with refused("INVALID_REQUEST", 400, match="expiresInDays"):
        post(alice, session, body)


def test_the_public_route_refuses_a_link_that_needs_a_login(alice, bob, session):
    allow_public_links()
    token = alice.share(session).token

    for reader in (http(), http(bob)):
        for route in ("/v1/share/public", "/share/public"):
            answer = reader.get(f"{route}/{token}")
            assert (answer.status_code, answer.content) == (404, reader.get(f"{route}/{'0' * 64}").content)


def test_turning_them_off_closes_them_at_once_on_every_route(alice, bob, session):
    allow_public_links()
    token = alice.share(session, public_days=7).token
    routes = ["/v1/share/public", "/share/public", "/v1/share", "/share"]

    allow_public_links(False)
    assert {http(bob).get(f"{route}/{token}").status_code for route in routes} == {404}
    allow_public_links()
    assert {http(bob).get(f"{route}/{token}").status_code for route in routes} == {200}


@pytest.mark.parametrize(("first", "second"), [(None, 7), (7, None)])
def test_asking_for_the_other_kind_is_a_conflict(alice, session, first, second):
    allow_public_links()
    share = alice.share(session, public_days=first)

    with refused("SHARE_MODE_CONFLICT", 409):
        alice.share(session, public_days=second)
    assert alice.share(session, public_days=first) == share


def test_one_ends_exactly_at_its_expiry(alice, session):
    allow_public_links()
    share = alice.share(session, public_days=1)

    for offset, status in [(-1, 200), (0, 404)]:
        with time_machine.travel(share.expires_at + timedelta(milliseconds=offset), tick=False):
            assert http().get(f"/v1/share/public/{share.token}").status_code == status


@pytest.mark.parametrize("days", [None, 7])
def test_an_expired_link_is_replaced_by_the_next_post(alice, session, days):
    allow_public_links()
    old = alice.share(session, public_days=1)

    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert alice.get_share(session) is None
        with refused("SHARE_NOT_FOUND"):
            alice.refresh_share(session)
        assert alice.share(session, public_days=days).token != old.token

    assert http().get(old.url).status_code == 404
    assert KeyBlock.objects.count() == 1


def test_housekeeping_destroys_the_keys_of_expired_links_only(alice, session):
    allow_public_links()
    alice.share(session, public_days=1)
    alice.share(session_with(alice, chat(1)), public_days=3)
    alice.share(session_with(alice, chat(1)))

    with time_machine.travel(timezone.now() + timedelta(days=2)):
        purge_expired()
        purge_expired()

    ended = Share.objects.exclude(revoked_at=None).get()
    assert (str(ended.session_id), ended.salt, ended.digest, ended.title_key) == (session, None, None, None)
    assert KeyBlock.objects.count() == 2
    assert [row.metadata["reason"] for row in audit_rows() if row.action == "DELETE"] == ["expired"]


def test_an_admin_turns_them_on_in_the_admin_and_it_is_audited(alice, root, session):
    admin = signed_in(root)
    assert PUBLIC_LINKS in admin.get("/admin/shares/setting/").text

    admin.post(f"/admin/shares/setting/{PUBLIC_LINKS}/change/", {"enabled": "on"})

    assert alice.share(session, public_days=1).expires_at
    [row] = audit_rows("setting")
    assert (str(row.actor_id), row.object_id, row.metadata) == (root.id, PUBLIC_LINKS, {"enabled": True})


def test_nobody_else_can(alice, auditor):
    with refused("FORBIDDEN"):
        set_public_links(actor=alice.actor, enabled=True)
    assert signed_in(auditor).get("/admin/shares/setting/").status_code == 403
