import re

import pytest
from playwright.sync_api import expect

from hashee_sdk import AgentClient
from tests.browser.driving import open_unlocked, sign_in, unlock
from tests.cast import refused
from tests.servers import connected_agent, granted

pytestmark = pytest.mark.browser


def connect(page):
    page.get_by_role("button", name="Connect", exact=True).click()
    page.wait_for_url("**/sessions/*/")


def test_an_agent_is_made_here_and_its_key_is_never_sent(page, person):
    person.client.catch_up()
    sent = []
    page.on("request", lambda request: sent.append(f"{request.url} {request.post_data}"))
    page.goto("/agents/new/")
    page.get_by_label("Name").fill("Scribe")
    page.get_by_role("button", name="Create agent").click()
    expect(page.locator("#settings")).to_contain_text("HASHEE_AGENT_KEY=hak_")
    settings = dict(line.split("=") for line in page.locator("#settings").inner_text().splitlines())
    bot = AgentClient(
        settings["HASHEE_URL"], token=settings["HASHEE_AGENT_TOKEN"], key=settings["HASHEE_AGENT_KEY"]
    )
    expect(page.locator("#connect-url")).to_have_text(bot.connect_url)

    page.get_by_role("link", name="I have saved the settings").click()
    unlock(page, person.vault_key)
    connect(page)
    conversation = bot.conversation_with(person.id)
    bot.send(conversation, "Hello")
    assert person.client.session(conversation).title == "Scribe"
    assert [message["content"] for message in person.client.messages(conversation)] == ["Hello"]
    assert settings["HASHEE_AGENT_KEY"][4:] not in "".join(sent)
    page.goto(f"/agents/{bot.id}/")
    expect(page.locator("#connect-url")).to_have_text(bot.connect_url)


def test_a_connect_link_survives_signing_in(new_page, person, people):
    made = next(people).client.create_agent("DemoBot")
    person.client.catch_up()
    page = new_page()
    page.goto(made.connect_url)
    sign_in(page, person.username, "a mistyped password")
    sign_in(page, person.username, person.password)
    unlock(page, person.vault_key)
    expect(page.get_by_text("matches the fingerprint in your link")).to_be_visible()
    connect(page)
    assert [agent.connected for agent in person.client.agents()] == [True]


@pytest.mark.parametrize("cut", [10, 65])
def test_a_link_cut_short_connects_nothing(page, person, cut):
    open_unlocked(page, person, person.client.create_agent("DemoBot").connect_url[:-cut])
    expect(page.get_by_role("alert")).to_contain_text("This link is incomplete")
    expect(page.get_by_role("button", name="Connect")).to_be_hidden()


def test_an_ended_relation_can_be_renewed_without_the_link(page, person):
    bot = connected_agent(person.client)
    person.client.disconnect(bot.id)
    page.goto(f"/agents/{bot.id}/")
    page.get_by_role("link", name="Connect again").click()
    unlock(page, person.vault_key)
    connect(page)
    assert bot.users() == [person.id]


def test_everything_on_the_agents_page_works_without_scripts_or_the_key(new_page, person, server):
    bot = connected_agent(person.client)
    grant = granted(person.client, bot, "knowledge:read", "contacts:read", "profile:read")

    def read(agent, scope):
        return agent.read_user_data(user_id=person.id, grant_id=grant.id, scope=scope)

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    page = new_page(person, java_script_enabled=False)
    page.goto(f"/agents/{bot.id}/")
    press("Revoke knowledge:read")
    with refused("GRANT_REVOKED"):
        read(bot, "knowledge:read")

    press("Rotate token")
    token = re.search(r"hsk_\w+", page.locator("#token").inner_text())[0]
    with refused("UNAUTHENTICATED"):
        read(bot, "profile:read")
    bot = AgentClient(server.url, token=token, key=bot.made.key)
    page.get_by_role("link", name="Done").click()

    press("Disable")
    assert [agent.active for agent in person.client.agents()] == [False]
    press("Enable")
    assert len(read(bot, "profile:read")) == 1
    press("Revoke all")
    assert bot.grants() == []
    press("Disconnect")
    assert bot.users() == []


def test_home_names_a_link_once_unlocked_and_revokes_it(page, person):
    share = person.client.share(person.client.create_session("Fix the build").id)
    page.goto("/")
    expect(page.get_by_text("unlock to see its title")).to_be_visible()
    page.get_by_role("button", name="Unlock vault").click()
    unlock(page, person.vault_key)
    expect(page.get_by_role("link", name="Fix the build")).to_be_visible()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("heading", name="Only you")).to_be_visible()
    with refused("SHARE_NOT_FOUND"):
        person.client.api.call("GET", f"/v1/share/{share.token}")
