from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from hashee_sdk.scopes import SCOPES
from tests.browser.driving import open_unlocked, unlock
from tests.servers import connected_agent, granted

pytestmark = pytest.mark.browser

NOTES = [{"title": "Q3", "tags": ["work"]}, {"title": "Diary", "tags": ["home"]}, {"title": "Loose"}]


@pytest.fixture
def bot(person):
    person.client.add_notes(NOTES)
    return connected_agent(person.client)


def ask(bot, person, *scopes, **options):
    return bot.request_access(user_id=person.id, scopes=scopes, reason="To write a summary.", **options)


def offer(page, scope):
    return page.locator(f"[data-scope='{scope}']")


def approve(page):
    page.get_by_role("button", name="Approve", exact=True).click()


def read(bot, grant, scope="knowledge:read", **options):
    return bot.read_user_data(user_id=grant.user_id, grant_id=grant.id, scope=scope, **options)


def test_every_scope_can_be_approved_and_read(page, person, bot):
    person.client.add_contacts([{"name": "Bob"}])
    person.client.set_profile({"phone": "555"})
    person.client.send(bot.conversation_with(person.id), "Hello")
    person.client.send(person.client.create_session("Alone").id, "To myself")
    request = ask(bot, person, *SCOPES)
    open_unlocked(page, person, request.url)
    expect(page.get_by_text("Sensitive")).to_have_count(3)
    expect(page.locator("[data-slot=count]")).to_have_text(["1", "1", "1", "2", "3"])
    approve(page)
    expect(page.locator(".approval header .badge")).to_have_text("Approved")
    grant = request.wait(5)
    assert [len(read(bot, grant, scope)) for scope in SCOPES] == [1, 1, 1, 1, 2, 3, 1]
    assert [note["title"] for note in read(bot, grant, filters={"tags": ["Work"]})] == ["Q3"]


def test_the_person_drops_shortens_and_narrows(page, person, bot):
    request = ask(bot, person, "knowledge:read", "contacts:read", "conversations:read")
    open_unlocked(page, person, request.url)
    notes, messages = offer(page, "knowledge:read"), offer(page, "conversations:read")
    offer(page, "contacts:read").get_by_role("checkbox").uncheck()
    notes.get_by_label("For how long").select_option(label="7 days")
    notes.get_by_label("these tags").fill("#Work, other")
    notes.get_by_label("these tags").press("Enter")
    expect(notes.locator("[data-slot=count]")).to_have_text("1")
    messages.get_by_label("For how long").select_option(label="One read only")
    messages.get_by_label("How far back").select_option(label="1 day")
    expect(messages.get_by_text("Only what exists now")).to_be_visible()
    assert bot.request(request.id).status == "pending"
    approve(page)
    expect(page.locator(".approval header .badge")).to_have_text("Approved")

    grant = request.wait(5)
    knowledge, conversations = grant.scopes
    assert knowledge.expires_at - grant.created_at == timedelta(days=7)
    assert (conversations.one_time, grant.created_at - conversations.since) == (True, timedelta(days=1))
    assert [note["title"] for note in read(bot, grant, filters={"tags": ["work"]})] == ["Q3"]
    assert [note["title"] for note in read(bot, grant)] == ["Q3"]


@pytest.mark.parametrize("picked", [False, True])
def test_access_is_permanent_only_if_picked(page, person, bot, picked):
    request = ask(bot, person, {"id": "knowledge:read", "duration_days": -1})
    open_unlocked(page, person, request.url)
    if picked:
        page.get_by_label("For how long").select_option(label="Until I revoke it")
    approve(page)
    expect(page.locator(".approval header .badge")).to_have_text("Approved")
    grant = request.wait(5)
    assert grant.scopes[0].expires_at == (None if picked else grant.created_at + timedelta(days=30))


def test_a_choice_that_means_nothing_is_not_signed(page, person, bot):
    request = ask(bot, person, "knowledge:read")
    open_unlocked(page, person, request.url)
    page.get_by_label("these tags").fill("#, ")
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("Name a tag")
    page.get_by_role("checkbox").uncheck()
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("Tick at least one")
    assert person.client.grants() == []


@pytest.mark.parametrize("scripts", [True, False])
def test_rejecting_needs_no_key_and_labels_cannot_disguise_it(new_page, person, bot, scripts):
    asked = {"scopes": [{"id": "knowledge:read"}], "reason": "<b>Why</b>"}
    payload = {"request": asked, "approve_label": "Reject", "reject_label": "Approve"}
    artifact = {"artifact_id": "a", "subtype": "approval", "payload": payload}
    request = bot.send_artifact(bot.conversation_with(person.id), artifact)
    page = new_page(person, java_script_enabled=scripts)
    page.goto(request.url)
    expect(page.locator(".approval").get_by_role("button")).to_have_text(["Approve", "Reject…"])
    expect(page.get_by_text("<b>Why</b>")).to_be_visible()
    page.get_by_role("button", name="Reject…").click()
    page.get_by_label("Tell the agent why").fill("Not today")
    page.get_by_role("button", name="Reject the request").click()
    expect(page.locator(".approval header .badge")).to_have_text("Rejected")
    assert bot.request(request.id).reject_reason == "Not today"


def test_the_card_follows_an_answer_given_elsewhere(page, person, bot):
    request = ask(bot, person, "knowledge:read")
    open_unlocked(page, person, request.url)
    person.client.approve(request.id)
    expect(page.locator(".approval header .badge")).to_have_text("Approved")


def test_an_interrupted_approval_shows_its_progress_and_resumes(page, person, bot):
    request = ask(bot, person, "knowledge:read")
    open_unlocked(page, person, request.url)
    page.route(
        "**/v1/wraps",
        lambda route: route.abort() if route.request.post_data_json["done"] else route.continue_(),
    )
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_role("progressbar")).to_have_accessible_name("Encrypting keys for the agent: 0 of 3")
    assert (bot.request(request.id).status, bot.grants()) == ("pending", [])
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/v1/wraps")
    page.get_by_role("button", name="Finish approving").click()
    expect(page.locator(".approval header .badge")).to_have_text("Approved")
    assert len(read(bot, request.wait(5))) == 3


def test_an_approval_whose_answer_was_lost_makes_one_grant(page, person, bot):
    request = ask(bot, person, "knowledge:read")
    open_unlocked(page, person, request.url)
    page.route("**/approve", lambda route: (route.fetch(), route.abort()), times=1)
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    approve(page)
    expect(page.locator(".approval header .badge")).to_have_text("Approved")
    assert len(person.client.grants()) == 1


def test_rejecting_after_an_interrupted_approval_withdraws_it(page, person, bot):
    request = ask(bot, person, "knowledge:read")
    open_unlocked(page, person, request.url)
    page.route("**/approve", lambda route: (route.fetch(), route.abort()), times=1)
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Reject…").click()
    page.get_by_label("Tell the agent why").fill("Second thoughts")
    page.get_by_role("button", name="Reject the request").click()
    expect(page.locator(".approval header .badge")).to_have_text("Rejected")
    assert (request.wait(5), bot.request(request.id).reject_reason) == (None, "Second thoughts")


def test_a_click_that_dismisses_the_rejection_does_not_approve(page, person, bot):
    open_unlocked(page, person, ask(bot, person, "knowledge:read").url)
    page.set_viewport_size({"width": 1200, "height": 2000})
    page.get_by_role("button", name="Reject…").click()
    button = page.get_by_role("button", name="Approve")
    button.click(force=True)
    expect(page.get_by_label("Tell the agent why")).to_be_hidden()
    assert button.is_enabled()
    assert person.client.grants() == []


def test_a_wrong_clock_is_named(page, person, bot):
    request = ask(bot, person, "knowledge:read")
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(hours=1))
    open_unlocked(page, person, request.url)
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("clock")


def test_an_agents_reply_is_wrapped_at_unlock_and_while_a_page_is_open(page, person, bot):
    grant = granted(person.client, bot, "conversations:read")
    conversation = bot.conversation_with(person.id)

    def wrapping():
        return page.expect_response(
            lambda answer: answer.url.endswith("/wraps") and answer.request.post_data_json["done"]
        )

    bot.send(conversation, "While you were away")
    assert read(bot, grant, "conversations:read").pending == 1
    with wrapping():
        page.goto("/notes/")
        unlock(page, person.vault_key)
    with wrapping():
        bot.send(conversation, "While you are here")
    messages = read(bot, grant, "conversations:read")
    assert (len(messages), messages.pending) == (2, 0)
