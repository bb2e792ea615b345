import pytest
from playwright.sync_api import expect

from tests.browser.driving import accessibility_faults, open_unlocked, overflows, sign_in
from tests.shares.helpers import AWS_KEY, PIXEL, assistant, call, change, chat, session_with, tool, user

pytestmark = pytest.mark.browser

WIDE = "x" * 300
AWKWARD = [
    user(f"{WIDE} ![far](https://a.example/far.png)", images=[PIXEL]),
    assistant(
        f"# Plan\n```python\nreturn '{WIDE}'\n```\n| a | b |\n|-|-|\n| {WIDE} | 1 |",
        thinkingContent="a private thought",
        toolCalls=[call("c1", WIDE, {"command": WIDE, WIDE: 1})],
        fileChanges=[change(WIDE, "DELETED")],
    ),
    tool("c1", f"the result {WIDE}", isError=True),
]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_dialog(page, title):
    page.get_by_label(f"Actions for {title}").click()
    press(page, "Share…")


def test_share_read_refresh_and_revoke(page, new_page, person, people):
    session = session_with(person.client, [user(f"Use {AWS_KEY}")])
    open_unlocked(page, person, f"/sessions/{session}/")
    dialog = page.locator("#share")
    press(page, "Share")
    expect(dialog.get_by_label("without signing in")).to_be_disabled()
    press(page, "Create link")
    expect(dialog.locator("dd")).to_have_text(["Anyone who has the link and is signed in here", "0", "1"])
    expect(dialog.get_by_text("works only on this computer")).to_be_visible()
    assert accessibility_faults(page) == []
    url = dialog.locator("#share-url").inner_text()
    assert url == person.client.get_share(session).url == dialog.get_by_role("link").get_attribute("href")

    colleague, reader = next(people), new_page()
    reader.goto(url)
    assert url[-64:] not in reader.url
    sign_in(reader, colleague.username, colleague.password)
    assert reader.url == url
    expect(reader.locator(".prose")).to_have_text(["Use [REDACTED]"])

    person.client.send(session, "Later")
    press(page, "Close")
    press(page, "Share")
    expect(dialog.locator("[data-slot=views]")).to_contain_text("1, the last")
    expect(dialog.get_by_text("There are newer messages")).to_be_visible()
    press(page, "Refresh")
    expect(dialog.get_by_text("There are newer messages")).to_be_hidden()
    reader.reload()
    expect(reader.locator(".prose")).to_have_count(2)

    page.once("dialog", lambda question: question.dismiss())
    press(page, "Revoke")
    assert reader.reload().status == 200
    page.once("dialog", lambda question: question.accept())
    press(page, "Revoke")
    expect(dialog.get_by_text("Create link")).to_be_visible()
    assert reader.reload().status == 404
    assert accessibility_faults(reader) == []


def test_the_dialog_remembers_nothing_of_another_session_even_if_its_answer_is_late(page, person):
    first = session_with(person.client, chat(1), "First")
    person.client.archive_session(session_with(person.client, chat(1), "Second"))
    token, held = person.client.share(first).token, []
    open_unlocked(page, person, "/sessions/")
    page.route(f"**/{first}/share", lambda route: held.append(route))
    open_dialog(page, "First")
    press(page, "Close")
    press(page, "Archived")
    open_dialog(page, "Second")
    expect(page.get_by_text("Create link")).to_be_visible()

    with page.expect_request_finished():
        held[0].continue_()

    expect(page.get_by_text("Create link")).to_be_visible()
    assert token not in page.content()


def test_a_public_link_from_the_dialog(page, new_page, person, server):
    switch = "from shares.services import *; set_public_links(actor=SYSTEM, enabled={})"
    server.manage("shell", "-c", switch.format(True))
    try:
        session = session_with(person.client, chat(1))
        open_unlocked(page, person, f"/sessions/{session}/")
        press(page, "Share")
        page.get_by_label("without signing in").check()
        page.get_by_label("Days until it expires").fill("3")
        press(page, "Create link")
        expect(page.locator("[data-slot=readers]")).to_contain_text("without signing in, until")

        share, stranger = person.client.get_share(session), new_page()
        stranger.goto(share.url)

        assert (share.expires_at - share.created_at).days == 3
        expect(stranger.get_by_text("answer 1")).to_be_visible()
    finally:
        server.manage("shell", "-c", switch.format(False))


def test_export_downloads_a_file_named_after_the_title(page, person):
    open_unlocked(page, person, f"/sessions/{session_with(person.client, chat(1), '修复 build')}/")
    press(page, "More actions")

    with page.expect_download() as caught:
        press(page, "Export Markdown")

    assert caught.value.suggested_filename.startswith("修复 build-20")
    assert "## Conclusion\n\nanswer 1" in caught.value.path().read_text(encoding="utf-8")


def test_the_page_needs_no_script_and_asks_no_other_host(new_page, person, server):
    url = person.client.share(session_with(person.client, [*chat(5), *AWKWARD])).url
    page, requests = new_page(person, java_script_enabled=False), []
    page.on("request", lambda request: requests.append(request))
    page.goto(url)
    expect(page.get_by_text("the result")).to_be_hidden()

    page.locator(".step summary").click()
    expect(page.get_by_text("the result")).to_be_visible()
    assert "a private thought" not in page.content()
    page.get_by_role("link", name="Load earlier messages").click()

    expect(page.locator(".prose")).to_have_text(["question 1", "answer 1"])
    assert all(each.url.startswith((server.url, "data:")) for each in requests)
    assert not any(each.headers.get("referer") for each in requests)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_fits_a_phone(new_page, person, scheme):
    page = new_page(person, viewport={"width": 360, "height": 700}, color_scheme=scheme)
    page.goto(person.client.share(session_with(person.client, AWKWARD, WIDE)).url)

    page.locator(".step summary").click()

    assert (overflows(page), accessibility_faults(page)) == (False, [])
