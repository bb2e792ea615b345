import json
from uuid import UUID

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db import OperationalError
from django.test import Client

from accounts.models import Agent, Invitation, Token, User
from audit import downloads, sealing, verification
from audit.models import AuditLog, GrantAccessLog
from audit.services import record
from core.actors import ANONYMOUS
from grants.models import Grant, GrantRequest, GrantScope
from hashee_sdk.formats.primitives import b64
from tests import cast
from tests.audit.helpers import csv_rows, log_reads, row_of
from tests.guards import lifted
from tests.servers import granted

ACCESS, AUDIT = "/admin/audit/grantaccesslog/", "/admin/audit/auditlog/"
GRANTS, REQUESTS = "/admin/grants/grant/", "/admin/grants/grantrequest/"
AGENTS, USERS = "/admin/accounts/agent/", "/admin/accounts/user/"
INVITATIONS = "/admin/accounts/invitation/"
FOR_AUDITORS = {ACCESS: GrantAccessLog, AUDIT: AuditLog, GRANTS: Grant, REQUESTS: GrantRequest, AGENTS: Agent}


@pytest.fixture
def audrey(auditor, browser_of):
    return browser_of(auditor)


@pytest.fixture
def boss(root, browser_of):
    return browser_of(root)


def numbers(browser, query):
    return [row["number"] for row in browser.get(f"{ACCESS}?{query}").context["page"].rows]


def test_the_migration_gives_auditors_five_views_and_nothing_else(db):
    held = Group.objects.get(name="Auditors").permissions.values_list("codename", flat=True)
    assert set(held) == {f"view_{model._meta.model_name}" for model in FOR_AUDITORS.values()}


def test_no_library_adds_a_page():
    assert {model._meta.app_label for model in admin.site._registry} <= {
        "audit",
        "grants",
        "accounts",
        "shares",
    }


def test_signing_in_is_allauths(alice, browser_of):
    assert Client().get("/admin/", follow=True).redirect_chain[-1][0].startswith("/accounts/login/")
    refused = Client().post("/admin/login/", {"username": "alice", "password": "x"})
    assert refused.url.startswith("/accounts/login/")
    assert browser_of(alice).get("/admin/", follow=True).status_code == 403


def test_staff_without_the_group_see_nothing(grant, browser_of):
    browser = browser_of(cast.person(is_staff=True))
    assert "Live grants" not in browser.get("/admin/").text
    assert browser.post("/admin/verify/").status_code == 403
    for path, model in FOR_AUDITORS.items():
        for page in ("", "?export=csv", f"{model.objects.first().pk}/change/"):
            assert browser.get(path + page).status_code == 403


@pytest.mark.parametrize("who", ["audrey", "boss"])
def test_nobody_can_add_change_or_delete(request, grant, who):
    browser = request.getfixturevalue(who)
    for path, model in FOR_AUDITORS.items():
        key, before = model.objects.first().pk, list(model.objects.order_by("pk").values_list())
        for page in ("add/", f"{key}/change/", f"{key}/delete/"):
            assert browser.post(path + page, {"post": "yes"}).status_code == 403
        browser.post(path, {"action": "delete_selected", "_selected_action": key, "post": "yes"})
        assert list(model.objects.order_by("pk").values_list()) == before


def test_no_page_or_download_shows_content_a_token_or_a_key(alice, bot, grant, boss):
    box = GrantScope.objects.get().key_box
    secrets = ["Sell the house", "For a test.", alice.token, bot.made.token, alice.user.password[-20:]]
    secrets += [b64(box), box.hex(), *Token.objects.values_list("digest", flat=True)]
    for path, model in (FOR_AUDITORS | {USERS: User}).items():
        for page in (
            "",
            "?export=csv",
            "?export=jsonl",
            *(f"{row.pk}/change/" for row in model.objects.all()),
        ):
            answer = boss.get(path + page)
            text = answer.getvalue().decode()
            assert answer.status_code == 200
            assert not [secret for secret in [*secrets, "<style", " style="] if secret in text], path + page
    assert boss.get(f"{USERS}?password__startswith=m").status_code == 400


def test_filters_and_search(alice, bot, grant, audrey):
    log_reads(1, first=9, scope="profile:read")
    for query in (
        "person=ALICE",
        "agent=demo",
        f"person={alice.id}",
        "q=lic",
        f"q={bot.id}",
        f"q={grant.id}",
    ):
        assert numbers(audrey, query) == [4, 3, 2, 1], query
    assert numbers(audrey, "person=alice&agent=DemoBot&scope=knowledge:read&action=read") == [3, 2]
    assert numbers(audrey, "q=contacts") == numbers(audrey, "action=denied") == [4]
    assert numbers(audrey, f"q={row_of(grant, 2).id}") == [2]
    for query in ("q=nobody", "q=%25", "q=%00", "person=alice&q=audrey", "until=2001-01-01"):
        assert numbers(audrey, query) == [], query
    rows = audrey.get(f"{AUDIT}?actor=DemoBot&type=grant.request&action=CREATE").context["page"].rows
    assert [(row["actor"], row["person"]) for row in rows] == [("DemoBot", "alice")]


def test_a_name_with_two_bearers_offers_both(bob, bot, grant, audrey):
    twin = cast.agent_of(bob, "DemoBot")
    answer = audrey.get(f"{ACCESS}?agent=DemoBot&action=read")
    assert {query for _, query in answer.context["form"].suggestions} == {
        f"action=read&agent={each.id}" for each in (bot, twin)
    }


def test_deleted_subjects_keep_their_rows_and_timeline(audrey):
    grant_id = log_reads(120)
    assert "Deleted agent" in audrey.get(ACCESS).text
    first = audrey.get(f"{GRANTS}{grant_id}/change/")
    assert "Deleted person" in first.text
    later = audrey.get(f"{GRANTS}{grant_id}/change/?after={first.context['page'].next}")
    assert [row["number"] for page in (first, later) for row in page.context["page"].rows] == [*range(1, 121)]
    for path in (GRANTS, ACCESS):
        assert [audrey.get(f"{path}{key}/change/").status_code for key in ("x", UUID(int=1))] == [404, 404]


def test_a_timeline_runs_from_request_to_revocation(alice, grant, audrey):
    alice.revoke(grant.id)
    context = audrey.get(f"{GRANTS}{grant.id}/change/").context
    actions = [row["action"] for row in context["asking"] + context["page"].rows]
    assert actions == ["CREATE", "UPDATE", "granted", "read", "read", "denied", "revoked"]
    assert [(scope["state"], scope["reads"]) for scope in context["scopes"]] == [("Revoked", 2)]


def test_the_overview_and_the_lists_behind_it_agree(alice, bot, other_bot, grant, audrey):
    forever = {"id": "profile:read", "duration_days": -1}
    mixed = granted(alice, other_bot, forever, "contacts:read", choices=[forever, "contacts:read"])
    alice.revoke(mixed.id, scope="contacts:read")
    alice.revoke(granted(alice, bot, "contacts:read").id)
    record(ANONYMOUS, "READ", "session.share", 1)
    context = audrey.get("/admin/").context
    assert (context["live"], context["permanent"], context["anonymous_views"]) == (2, 1, 1)
    assert [total for *_, total in context["sensitivities"]] == [0, 1, 1]
    assert context["reads"]["top"] == [(UUID(bot.id), "DemoBot", 2)]
    assert context["denials"]["total"] == 1
    for query, count in {
        "state=live": 2,
        "state=permanent": 1,
        "state=ended": 1,
        "state=live&sensitivity=high": 0,
        "sensitivity=high": 2,
        f"agent={bot.id}&scope=contacts:read": 1,
        f"person={alice.id}&q=other": 1,
        f"q={grant.id}": 1,
    }.items():
        assert audrey.get(f"{GRANTS}?{query}").context["cl"].result_count == count, query
    assert (
        len(audrey.get(f"{AUDIT}?actor={ANONYMOUS.id}&type=session.share&action=READ").context["page"].rows)
        == 1
    )


def test_the_overview_claims_only_what_it_checked(grant, audrey, monkeypatch):
    assert "The log verifies" in audrey.get("/admin/").text
    with lifted():
        GrantAccessLog.objects.filter(number=2).update(item_count=0)
    assert "The log does not verify" in audrey.get("/admin/").text
    monkeypatch.setattr(verification, "RECENT_ENTRIES", 3)
    log_reads(3)
    sealing.seal_pending()
    assert "Older rows have never been checked" in audrey.get("/admin/").text
    text = audrey.post("/admin/verify/", follow=True).text
    assert "did not verify" in text
    assert str(row_of(grant, 2).id) in text


def test_a_download_is_the_whole_filtered_view_and_is_audited(auditor, grant, audrey):
    other = log_reads(1_100)
    lines = audrey.get(f"{ACCESS}?q={other}&export=jsonl").getvalue().splitlines()
    assert [json.loads(line)["number"] for line in lines] == list(range(1_100, 0, -1))
    row = AuditLog.objects.get(object_type="log.export")
    assert (str(row.actor_id), row.metadata) == (
        auditor.id,
        {"format": "jsonl", "filters": {"grant_id": str(other)}},
    )
    [exported] = csv_rows(audrey.get(f"{GRANTS}?state=live&q=demo&export=csv"))
    assert (exported["agent"], exported["scope"]) == ("DemoBot", "knowledge:read")
    assert AuditLog.objects.get(object_id="grant").metadata["filters"] == {"state": "live", "q": True}


def test_no_download_without_its_audit_row(grant, audrey, monkeypatch):
    def fail(*arguments, **metadata):
        raise OperationalError

    monkeypatch.setattr(downloads, "record", fail)
    assert audrey.get(f"{ACCESS}?export=csv").status_code == 503


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("＝1", "'＝1"),
        ("a;=1", "a;'=1"),
        ("007", "'007"),
        ("1-2", "'1-2"),
        ("TRUE", "'TRUE"),
        ('<b>"助手", 2</b>', '<b>"助手", 2</b>'),
    ],
)
def test_names_stay_text(bot, grant, audrey, name, cell):
    Agent.objects.filter(id=bot.id).update(name=name)
    assert csv_rows(audrey.get(f"{ACCESS}?export=csv"))[0]["agent"] == cell
    assert csv_rows(audrey.get(f"{AGENTS}?export=csv"))[0]["name"] == cell
    for path in ("/admin/", *FOR_AUDITORS, f"{GRANTS}{grant.id}/change/"):
        assert "<b>" not in audrey.get(path).text


@pytest.mark.parametrize(
    "query", ["person=x", "q=%00", "created_at__gte=x", "o=99", "export=csv&agent=x", "export="]
)
def test_bad_list_filters_are_no_fault(grant, audrey, query):
    assert audrey.get(f"{GRANTS}?{query}").status_code < 500


def test_lists_make_as_many_queries_for_many_rows(alice, bot, grant, audrey, django_assert_max_num_queries):
    for _ in range(8):
        granted(alice, bot, "profile:read")
    for path in FOR_AUDITORS:
        with django_assert_max_num_queries(10):
            audrey.get(path)


def test_an_admin_gives_and_takes_roles_but_not_their_own(alice, root, boss, client):
    client.force_login(alice.user)
    for action, logs, people in (
        ("make_auditor", 200, 403),
        ("make_admin", 200, 200),
        ("make_member", 302, 302),
    ):
        boss.post(USERS, {"action": action, "_selected_action": [alice.id, root.id]})
        assert (client.get("/admin/audit/auditlog/").status_code, client.get(USERS).status_code) == (
            logs,
            people,
        )
    changes = AuditLog.objects.filter(actor_id=root.id, action="UPDATE").order_by("id")
    assert [(row.object_id, row.metadata["role"]) for row in changes] == [
        (alice.id, role) for role in ("auditor", "admin", "member")
    ]


def test_admins_switch_people_and_agents_through_the_services(alice, bot, root, boss, audrey):
    assert audrey.get(USERS).status_code == 403
    audrey.post(AGENTS, {"action": "disable", "_selected_action": bot.id})
    assert Agent.objects.get().is_active
    boss.post(AGENTS, {"action": "disable", "_selected_action": bot.id})
    answer = boss.post(USERS, {"action": "disable", "_selected_action": [alice.id, root.id]}, follow=True)
    assert "cannot disable your own account" in answer.text
    for client in (alice, bot):
        with cast.refused("UNAUTHENTICATED"):
            client.api.call("GET", "/v1/me")
    boss.post(USERS, {"action": "enable", "_selected_action": alice.id})
    changes = AuditLog.objects.filter(actor_id=root.id, action="UPDATE").order_by("id")
    assert [(row.object_id, row.metadata["active"]) for row in changes] == [
        (bot.id, False),
        (alice.id, False),
        (alice.id, True),
    ]


def test_only_admins_make_links_and_each_is_audited(alice, root, boss, audrey):
    assert audrey.post(f"{INVITATIONS}new/").status_code == 403
    assert boss.get(f"{INVITATIONS}new/").status_code == 405
    invitation = boss.post(f"{INVITATIONS}new/").context["url"]
    reset = boss.post(USERS, {"action": "reset_password", "_selected_action": alice.id}).context["url"]
    assert [Client().get(url, follow=True).status_code for url in (invitation, reset)] == [200, 200]
    boss.post(INVITATIONS, {"action": "revoke", "_selected_action": Invitation.objects.get().pk})
    assert Client().get(invitation, follow=True).status_code == 404
    done = AuditLog.objects.filter(actor_id=root.id, object_type__in=["invitation", "password.link"])
    assert [row.action for row in done.order_by("id")] == ["CREATE", "CREATE", "DELETE"]
