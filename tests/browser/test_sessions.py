import base64
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from hashee_sdk.formats.items import Parts
from hashee_sdk.formats.keys import AgentKey
from tests.browser.driving import accessibility_faults, open_unlocked, overflows
from tests.servers import connected_agent, granted
from tests.shares.helpers import AWS_KEY, PIXEL, assistant, call, change, chat, session_with, tool, user

pytestmark = pytest.mark.browser


@pytest.fixture
def bot(person):
    agent = connected_agent(person.client)
    agent.session = person.client.sessions()[0].id
    return agent


def show(page, person, session):
    open_unlocked(page, person, f"/sessions/{session}/")
    expect(page.locator("#conversation")).to_have_attribute("aria-busy", "false")


def say(page, words):
    page.get_by_label("Message", exact=True).fill(words)
    page.keyboard.press("Enter")


def choose(page, title, action):
    page.get_by_label(f"Actions for {title}").click()
    page.get_by_role("button", name=action, exact=True).click()


def said(page):
    return page.locator(".turn > .said > .prose")


def contents(person, session):
    return [message["content"] for message in person.client.messages(session)]


def test_the_list_searches_every_title_and_has_shelves(page, person):
    client = person.client
    parent = client.create_session("Fix the Build").id
    client.create_session("Check the build cache", parent_id=parent)
    client.archive_session(client.create_session("旧的 build <b>").id)
    for number in range(105):
        client.create_session(f"Filler {number}")
    open_unlocked(page, person, "/sessions/")
    titles = page.locator("#rows a")

    expect(page.locator("#count")).to_have_text("106 in all")
    expect(titles.first).to_have_text("Filler 104")
    page.get_by_label("Search titles").fill("ＢＵＩＬＤ")
    expect(titles).to_have_text(["旧的 build <b>", "Check the build cache", "Fix the Build"])
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Side tasks").click()
    expect(page.locator("#rows li")).to_contain_text(["Side task of Fix the Build"])
    page.get_by_role("button", name="Archived").click()
    expect(titles).to_have_text(["旧的 build <b>"])


def test_rename_archive_and_delete_from_the_list(page, person):
    client = person.client
    session = client.create_session("Old name").id
    client.create_session("Aside", parent_id=session)
    open_unlocked(page, person, "/sessions/")

    choose(page, "Old name", "Rename…")
    page.keyboard.type("New name\n")
    choose(page, "New name", "Archive")
    expect(page.locator("#no-match")).to_be_visible()
    assert (client.session(session).title, bool(client.session(session).archived_at)) == ("New name", True)

    page.get_by_role("button", name="Archived").click()
    choose(page, "New name", "Delete…")
    expect(page.locator("#delete")).to_contain_text("side tasks are erased too")
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator("#empty")).to_be_visible()
    assert client.sessions() == []


def test_a_new_conversation_reaches_the_agent_and_its_answer_comes_live(page, person, bot):
    open_unlocked(page, person, "/sessions/")
    page.get_by_role("button", name="New conversation").click()
    page.locator("#new-name").fill("Plans")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#title")).to_have_text("Plans")
    expect(page.get_by_label("Message", exact=True)).to_be_focused()
    picture = {"name": "a.png", "mimeType": "image/png", "buffer": base64.b64decode(PIXEL.split(",")[1])}
    page.set_input_files("[type=file]", [picture, picture | {"name": "b.png", "buffer": b"no picture"}])
    expect(page.locator("#composer")).to_contain_text("b.png is not a PNG")

    say(page, f"Use {AWS_KEY}")

    expect(page.locator(".turn.user img")).to_have_attribute("src", PIXEL)
    heard = next(event for event in bot.events(idle_timeout=10) if event.type == "message.new").payload
    assert (heard["content"], heard["images"]) == (f"Use {AWS_KEY}", [PIXEL])
    page.get_by_label("Message", exact=True).fill("half a thought")
    for number in range(4):
        bot.send(heard["conversation_id"], f"**Part** {number}")
    expect(said(page)).to_have_text([f"Use {AWS_KEY}", *(f"Part {number}" for number in range(4))])
    expect(page.get_by_label("Message", exact=True)).to_have_value("half a thought")


def test_what_is_sent_is_wrapped_for_a_grant(page, person, bot):
    grant = granted(person.client, bot, "conversations:read")
    show(page, person, bot.session)

    with page.expect_response(lambda answer: "envelopes" in (answer.request.post_data or "")):
        say(page, "For the record")

    items = bot.read_user_data(user_id=person.id, grant_id=grant.id, scope="conversations:read")
    assert "For the record" in [item.get("content") for item in items]


def test_a_send_whose_answer_was_lost_keeps_the_draft_and_makes_no_duplicate(page, person, bot):
    show(page, person, bot.session)
    page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)

    say(page, "Only once")
    expect(page.locator("#composer [data-problem]")).to_be_visible()
    page.keyboard.press("Enter")

    expect(page.get_by_label("Message", exact=True)).to_have_value("")
    assert contents(person, bot.session) == ["Only once"]


def test_edit_and_resend_then_retract(page, person, bot):
    person.client.append_messages(bot.session, chat(2))
    show(page, person, bot.session)
    page.on("dialog", lambda question: question.accept())
    field = page.get_by_label("Message", exact=True)
    field.fill("a draft")

    page.get_by_role("button", name="Edit").click()
    expect(field).to_have_value("question 2")
    say(page, "asked again")
    expect(said(page)).to_have_text(["question 1", "answer 1", "asked again"])
    expect(field).to_have_value("a draft")
    page.locator("#m2").get_by_role("button", name="Retract").click()

    expect(said(page)).to_have_text(["question 1", "asked again"])
    assert [(each["id"], each["content"]) for each in person.client.messages(bot.session)] == [
        (1, "question 1"),
        (3, "asked again"),
    ]


def test_earlier_rounds_load_and_follow_changes_made_elsewhere(page, person):
    session = session_with(person.client, chat(17))
    show(page, person, session)
    expect(said(page)).to_have_count(10)

    page.get_by_role("button", name="Load earlier messages").click()
    expect(said(page)).to_have_count(30)
    expect(page.locator("#m25")).to_be_in_viewport()
    person.client.delete_message(session, 6)
    person.client.edit_message(session, 33, "changed")
    expect(said(page)).to_have_count(28)
    page.get_by_role("button", name="Load earlier messages").click()

    expect(said(page)).to_have_text(contents(person, session))
    expect(page.locator("#earlier")).to_be_hidden()


def test_the_owner_opens_private_parts_and_a_late_result_joins_its_call(new_page, person):
    calls = [call("c1", "Read", {"file_path": "a.py"})]
    messages = [
        {"role": "SYSTEM", "content": "Be brief."},
        user("Go"),
        assistant("```python\nreturn 1\n```", thinkingContent="Hmm.", toolCalls=calls),
        assistant(fileChanges=[change("a.py", "CREATED", 3), change("a.py", "MODIFIED", 1, 1)]),
    ]
    session = session_with(person.client, messages, "A very long title " * 9)
    session_with(person.client, [], "Aside", parent_id=session)
    page = new_page(person, viewport={"width": 360, "height": 700}, color_scheme="dark")
    show(page, person, session)
    person.client.append_messages(session, [tool("c1", "import os", isError=True)])
    expect(page.get_by_text("Failed")).to_be_visible()

    for summary in page.locator(".step summary").all():
        summary.click()

    expect(page.locator(".step > div")).to_contain_text(["Be brief.", "Hmm.", "import os"])
    expect(page.get_by_text("Only you")).to_have_count(3)
    expect(page.locator(".hljs-keyword")).to_have_text("return")
    expect(page.locator("#files li")).to_have_text(["Createda.py+4−1"])
    expect(page.locator("#side-tasks a")).to_have_text("Aside")
    assert (overflows(page), accessibility_faults(page)) == (False, [])


def test_an_approval_card_appears_in_its_place_and_keeps_its_state(page, person, bot):
    person.client.send(bot.session, "summarise my week")
    show(page, person, bot.session)
    request = bot.request_access(user_id=person.id, scopes=["knowledge:read"], reason="To sum up.")
    approve = page.get_by_role("button", name="Approve")
    expect(approve).to_be_enabled()
    approve.focus()

    bot.send(bot.session, "Waiting for you.")
    expect(page.locator(".turn > :is(.said, .approval)")).to_contain_text(
        ["my week", "To sum up.", "Waiting"]
    )
    page.keyboard.press("Enter")

    expect(page.locator(".approval")).to_have_attribute("data-status", "approved")
    assert request.wait()
    page.reload()
    expect(page.locator(".turn > :is(.said, .approval)")).to_contain_text(["my week", "DemoBot", "Waiting"])


def test_markdown_loads_and_runs_nothing(page, person):
    markdown = (
        "<img src=x onerror=alert(1)>\n\n[a](javascript:alert(1)) [b](/admin/) ![c](https://a.example/c.png) "
        "![d](data:image/svg+xml;base64,AA) setup.py https://a.example/x $a_1 * b_1 * c$\n\n"
        "| n |\n|--:|\n| 1 |\n\n- [x] done"
    )
    show(page, person, session_with(person.client, [user(markdown)]))
    prose = said(page)

    for words in ("<img src=x onerror=alert(1)>", "$a_1 * b_1 * c$", "☑ done"):
        expect(prose).to_contain_text(words)
    expect(prose.locator("img")).to_have_count(0)
    expect(prose.locator("td")).to_have_css("text-align", "right")
    addresses = prose.locator("a[href]").evaluate_all("links => links.map((link) => link.href)")
    assert addresses == ["https://a.example/c.png", "https://a.example/x"]


def test_a_server_cannot_forge_or_move_a_message(page, person, bot):
    client = person.client
    client.append_messages(bot.session, chat(1))
    other = session_with(client, [user("from elsewhere")])
    moved = client.api.call("GET", f"/v1/sessions/{other}/messages")["messages"][0]
    as_agent = client.channel(bot.session, bot.made.id)
    as_agent.writer_id, as_agent.writer = bot.made.id, AgentKey(bot.made.key)
    spoken = as_agent.seal(str(uuid4()), Parts("USER", None, {"content": "in the owner's voice"}, {}))

    def lie(route):
        answer = route.fetch().json()
        first, second = answer["data"]["messages"]
        unsigned = second | {"signature": first["signature"]}
        answer["data"]["messages"] = [first, unsigned, moved | {"id": 3}, spoken | {"id": 4}]
        route.fulfill(json=answer)

    page.route("**/messages", lie)
    show(page, person, bot.session)

    expect(said(page)).to_have_text(["question 1"])
    expect(page.get_by_text("This message fails its check")).to_have_count(3)


def test_a_disconnected_agents_conversation_can_be_read_but_not_written(page, person, bot):
    bot.send(bot.session, "Goodbye")
    person.client.api.call("DELETE", f"/v1/agents/{bot.made.id}/relation")

    show(page, person, bot.session)

    expect(said(page)).to_have_text(["Goodbye"])
    expect(page.get_by_text("you cannot write to it")).to_be_visible()
    expect(page.locator("textarea")).to_have_count(0)


def long_round(count):
    calls = [
        (
            assistant(toolCalls=[call(f"c{n}", "shell", {"command": f"make step{n}"})]),
            tool(f"c{n}", f"done {n}"),
        )
        for n in range(count)
    ]
    return [user("Go"), *(message for pair in calls for message in pair)]


def test_folded_steps_all_arrive_in_order_and_follow_a_change(page, person):
    session = session_with(person.client, long_round(300))
    show(page, person, session)
    gists = page.locator(".step [data-slot=gist]")
    expect(gists).to_have_text([f"make step{n}" for n in range(300)])

    page.get_by_text("294 more steps").click()
    page.get_by_text("make step299").click()
    person.client.delete_message(session, 201)

    expect(page.get_by_text("done 299")).to_be_visible()
    page.get_by_text("make step99", exact=True).click()
    expect(page.locator(".step[open]").first).not_to_contain_text("done 99")
    expect(gists).to_have_text([f"make step{n}" for n in range(300)])


def test_a_forgery_among_folded_steps_never_reaches_the_page(page, person):
    session = session_with(
        person.client, [*long_round(40), assistant(fileChanges=[change("a.py", "CREATED", 3)])]
    )

    def lie(route):
        answer = route.fetch().json()
        messages = answer["data"]["messages"]
        for at in (61, 81):  # The call of step 30, and the file change.
            messages[at]["signature"] = messages[0]["signature"]
        route.fulfill(json=answer)

    page.route("**/messages", lie)
    page.add_init_script(
        """new MutationObserver(() => { window.leaked ||= /step30|a\\.py/.test(document.body?.textContent); })
        .observe(document, {subtree: true, childList: true})"""
    )
    show(page, person, session)

    expect(page.get_by_text("This message fails its check")).to_have_count(2)
    expect(page.locator(".step")).to_have_count(40)  # The forged call's result stands alone.
    assert not page.evaluate("window.leaked")


def test_a_long_result_is_all_there_to_read_and_to_copy(page, person):
    log = "".join(f"line {n}\n" for n in range(5000)) + "x" + "😀" * 20_000
    messages = [user("Go"), assistant(toolCalls=[call("c", "shell", {"command": "make"})]), tool("c", log)]
    show(page, person, session_with(person.client, messages))
    page.locator(".step summary").click()

    selected = "pre => { getSelection().selectAllChildren(pre); return String(getSelection()); }"
    assert page.locator(".result pre").evaluate(selected) == log
    assert all(
        page.locator(".piece").evaluate_all("all => all.map((each) => each.textContent.isWellFormed())")
    )


def test_the_card_of_a_revoked_grant_no_longer_says_approved(page, person, bot):
    grant = granted(person.client, bot, "knowledge:read")
    show(page, person, bot.session)
    expect(page.locator(".approval-head .badge.success")).to_have_text("Approved")
    person.client.revoke(grant.id)
    page.reload()
    expect(page.locator(".approval-head .badge:not(.success)")).to_have_text("Revoked")


@pytest.mark.parametrize("anchoring", ["auto", "none"])
def test_the_middle_of_a_long_turn_arrives_verified_and_leaves_the_view_at_the_end(
    page, person, bot, anchoring
):
    remarks = [
        message | {"content": f"remark {n}."} if n % 2 else message
        for n, message in enumerate(long_round(200))
    ]
    person.client.append_messages(bot.session, remarks)

    def lie(route):
        answer = route.fetch().json()
        messages = answer["data"]["messages"]
        messages[301]["signature"] = messages[0]["signature"]
        route.fulfill(json=answer)

    page.route("**/messages", lie)
    page.add_init_script(
        f"""new MutationObserver(() => {{
            document.documentElement.style.overflowAnchor = "{anchoring}";
            window.leaked ||= document.body?.textContent.includes("remark 301.");
        }}).observe(document, {{subtree: true, childList: true}})"""
    )
    show(page, person, bot.session)

    expect(said(page)).to_have_text(["Go", *(f"remark {n}." for n in range(1, 400, 2) if n != 301)])
    expect(page.get_by_text("This message fails its check")).to_have_count(1)
    expect(page.get_by_text("remark 399.")).to_be_in_viewport()
    assert not page.evaluate("window.leaked")
