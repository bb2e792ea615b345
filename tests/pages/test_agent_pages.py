"""The server-rendered side of the agent and request pages."""

import re
from datetime import timedelta
from html import unescape

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone, translation
from django.utils.html import strip_tags

from grants import wording
from hashee_sdk.scopes import SCOPES
from tests.cast import agent_of
from tests.servers import granted


@pytest.fixture(autouse=True)
def _english():
    """A request leaves its language active on the thread."""
    with translation.override("en"):
        yield


def words(response):
    assert response.status_code == 200
    main = re.search(r"<main.*</main>", response.text, re.DOTALL)[0]
    return " ".join(
        unescape(strip_tags(re.sub(r"<template.*?</template>", "", main, flags=re.DOTALL))).split()
    )


def seen_by(person, client, path):
    client.force_login(person.user)
    return words(client.get(path))


def read(bot, grant, times=1):
    for _ in range(times):
        bot.read_user_data(user_id=grant.user_id, grant_id=grant.id, scope="knowledge:read")


def test_authorized_data_shows_time_left_and_use(client, alice, bot):
    start = timezone.now().replace(year=2027, month=5, day=8, hour=12)
    with time_machine.travel(start) as clock:
        grant = granted(
            alice,
            bot,
            {"id": "knowledge:read", "duration_days": 30},
            {"id": "conversations:read", "duration_days": 7},
        )
        read(bot, grant, 2)
        clock.shift(timedelta(days=7))
        read(bot, grant, 3)
        clock.shift(timedelta(hours=2))
        page = seen_by(alice, client, f"/agents/{bot.id}/")
    live, past = page.split("Past grants")
    assert "knowledge:read Granted on May 8, 2027 · 23 days left 3 reads in the last 7 days" in live
    assert "Last read 2 hours ago" in live
    assert "5 in 30 days · 3 on the busiest day" in live
    assert "conversations:read" not in live
    assert "conversations:read Granted on May 8, 2027 · Expired" in past


def test_past_grants_say_who_ended_them_and_are_paged(client, alice, bot):
    first, second = (granted(alice, bot, *SCOPES) for _ in range(2))
    bot.release(first.id)
    alice.revoke(second.id)
    newer, older = (seen_by(alice, client, f"/agents/{bot.id}/?past={page}") for page in (1, 2))
    assert (newer.count("Revoked by you"), newer.count("Given back by the agent")) == (7, 3)
    assert (older.count("Revoked by you"), older.count("Given back by the agent")) == (0, 4)


def test_a_shared_agents_page_shows_only_the_viewers_own_grants(client, alice, bob, bot):
    bob.connect(bot.made.connect_url)
    read(bot, granted(alice, bot, "knowledge:read"))
    page = seen_by(bob, client, f"/agents/{bot.id}/")
    assert "cannot read any of your data" in page
    assert not re.search("knowledge:read|Reads by day|Rotate token|Disable", page)


def test_nobody_else_can_see_or_change_any_of_it(client, alice, bob, bot):
    grant = granted(alice, bot, "knowledge:read")
    request = bot.request_access(user_id=alice.id, scopes=["contacts:read"], reason="Why.")
    client.force_login(bob.user)
    for path in (f"/agents/{bot.id}/", f"/requests/{request.id}/", f"/requests/{request.id}/card"):
        assert client.get(path).status_code == 404
    refusals = {
        f"/requests/{request.id}/reject": 404,
        f"/grants/{grant.id}/revoke": 404,
        f"/agents/{bot.id}/token": 403,
        f"/agents/{bot.id}/disable": 403,
    }
    assert {path: client.post(path).status_code for path in refusals} == refusals
    client.post(f"/agents/{bot.id}/revoke")
    client.post(f"/agents/{bot.id}/disconnect")
    assert [each.id for each in bot.grants()] == [grant.id]
    assert bot.request(request.id).status == "pending"


def test_a_link_cannot_change_anything(client, alice, bot):
    grant = granted(alice, bot, "knowledge:read")
    client.force_login(alice.user)
    paths = [
        f"/agents/{bot.id}/{action}" for action in ("revoke", "disconnect", "token", "disable", "enable")
    ]
    assert {client.get(path).status_code for path in [*paths, f"/grants/{grant.id}/revoke"]} == {405}


def test_a_lapsed_request_offers_no_answer(client, alice, bot):
    request = bot.request_access(user_id=alice.id, scopes=["contacts:read"], reason="Why.", timeout_s=60)
    with time_machine.travel(timezone.now() + timedelta(seconds=60)):
        page = seen_by(alice, client, f"/requests/{request.id}/")
    assert "Lapsed" in page
    assert "Approve" not in page


def test_home_shows_what_is_live_and_what_waits(client, alice, bot, other_bot):
    alice.revoke(granted(alice, bot, "knowledge:read", "contacts:read").id, scope="contacts:read")
    other_bot.request_access(user_id=alice.id, scopes=["profile:read"], reason="To greet you.")
    page = seen_by(alice, client, "/")
    assert "OtherBot asks to read your data To greet you." in page
    assert "DemoBot Read your notes and bookmarks Never read · 30 days left" in page
    assert "OtherBot Sees only the messages" in page
    assert "contacts" not in page


@pytest.mark.parametrize("path", ["/", "/agents/", "/notifications/"])
def test_more_agents_cost_no_more_queries(client, alice, path):
    client.force_login(alice.user)
    counts = []
    for _ in range(3):
        bot = agent_of(alice)
        granted(alice, bot, "knowledge:read")
        bot.request_access(user_id=alice.id, scopes=["profile:read"], reason="Why.")
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_a_notification_is_new_until_it_has_been_seen(client, alice, bot):
    bot.release(granted(alice, bot, "knowledge:read").id)
    first, second = (seen_by(alice, client, "/notifications/") for _ in range(2))
    assert "DemoBot gave back its knowledge:read permission" in first
    assert (first.count("New"), second.count("New")) == (1, 0)  # The request was answered, and so seen.


def test_an_agents_words_stay_text(client, alice):
    markup = '"><script>alert(1)</script>'
    bot = agent_of(alice, markup)
    request = bot.request_access(user_id=alice.id, scopes=["profile:read"], reason=markup)
    client.force_login(alice.user)
    paths = [
        "/",
        "/agents/",
        f"/agents/{bot.id}/",
        f"/agents/{bot.id}/connect",
        "/notifications/",
        request.url,
    ]
    pages = [client.get(path).text for path in paths]
    pages.append(client.post(f"/requests/{request.id}/reject", {"reason": markup}, follow=True).text)
    pages.append(client.post(f"/agents/{bot.id}/token").text)
    for page in pages:
        assert "&lt;script&gt;alert" in page
        assert "<script>alert" not in page


def test_every_scope_has_its_words():
    assert wording.PROMPTS.keys() == {scope.prompt_key for scope in SCOPES.values()}


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (1, "1 minute"),
        (3_569, "59 minutes"),
        (3_590, "1 hour"),
        (84_000, "23 hours"),
        (86_390, "1 day"),
        (30 * 86_400 - 5, "30 days"),
    ],
)
def test_time_left(seconds, said):
    assert wording.time_left(seconds) == f"{said} left"


def test_the_language_switch_needs_no_login_and_stays_on_this_site(client, db):
    answer = client.post("/language/", {"language": "zh-hans", "next": "https://example.org/"})
    assert answer.url == "/"
    assert '<html lang="zh-hans">' in client.get("/no-such-page").text
