"""Every page is wholly in Chinese, and fits a phone. The data is Chinese too, so any English is ours."""

import re
from itertools import chain
from urllib.parse import urlsplit

import pytest
from django.urls import resolve
from playwright.sync_api import expect

from hashee_sdk.scopes import SCOPES
from tests.browser.driving import overflows, sign_in
from tests.ops.probes import totp
from tests.servers import ROOT, Server, connected_agent

pytestmark = pytest.mark.browser

PHONE = {"locale": "zh-CN", "viewport": {"width": 360, "height": 740}}
PASSWORD = "a wholly different phrase"
NAMES = """Agent ChatGPT Claude Code Codex CSV GIF Hashee HASHEE_BASE_URL HTTPS hvk_ ID JavaScript JPEG JSON Lines
localhost Markdown MCP MiB PNG Python SDK UTC vCard WebP"""
IDENTIFIERS = [*SCOPES, "create_user", "https://", "Id:", "share.tokenLinksEnabled"]
NOT_ENGLISH = re.compile(
    "|".join(map(re.escape, sorted([*NAMES.split(), *IDENTIFIERS], key=len, reverse=True)))
    + r"|\{\w+\}|\b[0-9a-f-]{8,}\b"
)

# Hidden text counts too: dialogs, and the templates from which scripts take their words.
# The manual is in English, and so is the `alt` of Django's admin icons.
TEXTS = """() => {
  const verbatim = `script, noscript, style, code, pre, .mono, td.details, img[src*="/admin/"],
    [lang=en], html:has(article[lang=en]) title`;
  const spoken = ['alt', 'aria-label', 'data-confirm', 'placeholder', 'title'];
  const read = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return [node.data];
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches(verbatim)) return [];
    const inside = node.matches('template') ? node.content : node;
    return [
      ...spoken.map((name) => node.getAttribute(name) ?? ''),
      node.matches('input[type=submit]') ? node.value : '',
      ...[...inside.childNodes].flatMap(read),
    ];
  };
  return read(document.documentElement).map((text) => text.trim());
}"""

LINKS = """[...document.links]
  .filter((link) => link.host === location.host && link.pathname !== location.pathname)
  .map((link) => link.pathname)"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server of its own, since the admin would show the other tests' English data."""
    assert list(ROOT.glob("locale/*/*/*.mo")), "Run scripts/setup first."
    with Server(tmp_path_factory.mktemp("chinese"), HASHEE_WORKERS="1", HASHEE_RATE_LIMIT="0") as running:
        yield running


def faults(page):
    expect(page.locator("[aria-busy=true]:visible")).to_have_count(0)
    found = [text for text in page.evaluate(TEXTS) if re.search("[A-Za-z]{2}", NOT_ENGLISH.sub("", text))]
    if page.locator("html").get_attribute("lang") != "zh-hans":
        found.append("is not marked as Chinese")
    if overflows(page):
        found.append("is wider than the phone")
    return [f"{urlsplit(page.url).path}: {text}" for text in dict.fromkeys(found)]


def crawl(page, *addresses):
    """The faults of these pages, and of one page of each route that links lead to, in the admin or out of it."""
    queue, seen, found = list(addresses), set(), {}
    in_admin = addresses[0].startswith("/admin/")
    while queue:
        page.goto(queue.pop(0))
        found[urlsplit(page.url).path] = faults(page)
        for link in page.evaluate(LINKS):
            route = resolve(link).route
            if route not in seen and link.startswith("/admin/") == in_admin:
                seen.add(route)
                queue.append(link)
    return found


def submit(page, **fields):
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return faults(page)


def fill(client):
    """Some of everything. Returns the pages that show a state which no first link leads to."""
    client.add_notes([{"title": "结账延迟", "body": "缓存税率之后快多了。", "tags": ["工作"]}])
    client.add_bookmarks([{"title": "证书透明度", "url": "https://例子.测试/", "tags": ["工作"]}])
    client.add_contacts([{"name": "林梅", "phone": "+1 555 0142", "birthday": "--04-12"}])
    bot = connected_agent(client, "周报助手")

    def ask(*scopes):
        return bot.request_access(user_id=client.id, scopes=scopes, reason="用来生成本周总结。")

    approved, rejected = ask(*SCOPES), ask("contacts:read")
    grant = client.approve(approved.id)
    client.reject(rejected.id, reason="暂时不需要。")
    bot.read_user_data(user_id=client.id, grant_id=grant.id, scope="knowledge:read")
    bot.release(grant.id, scope="contacts:read")

    session = client.create_session("超时后重复扣款")
    call = {"id": "1", "name": "终端", "arguments": {}, "summary": "运行了支付测试"}
    change = {"path": "charge.py", "type": "MODIFIED", "linesAdded": 6, "linesDeleted": 2}
    client.append_messages(
        session.id,
        [
            {"role": "SYSTEM", "content": "你是一个细心的编程助手。"},
            {"role": "USER", "content": "昨天有三位顾客被扣了两次款，请查明原因。"},
            {
                "role": "ASSISTANT",
                "content": "先看重试。",
                "thinkingContent": "也许缺少幂等键。",
                "toolCalls": [call],
            },
            {"role": "TOOL", "toolCallId": "1", "content": "全部通过"},
            {"role": "ASSISTANT", "content": "已修复。", "fileChanges": [change]},
        ],
    )
    return [
        approved.url,
        rejected.url,
        ask(*SCOPES).url,
        bot.connect_url,
        client.share(session.id).url,
        f"/sessions/{session.id}/",
    ]


@pytest.fixture(scope="module")
def admin(server):
    account = server.account("1001", "--admin")
    account.addresses = fill(account.client)
    return account


def test_every_page_of_a_full_account(admin, new_page):
    page = new_page(**PHONE)
    page.goto("/accounts/confirm/?next=/notes/")
    sign_in(page, admin.username, admin.password)
    found = faults(page) + submit(page, password=admin.password)
    page.locator("#gate input[type=password]").fill(admin.vault_key)
    page.keyboard.press("Enter")
    page.locator("#gate").wait_for(state="detached")

    pages = crawl(page, *admin.addresses, "/accounts/logout/", "/share/" + "0" * 64, "/none")
    assert {"/contacts/", "/log/activity/", "/settings/data/reset-vault/"} < pages.keys()
    assert [*found, *chain(*pages.values())] == []


def test_every_page_of_the_admin(admin, new_page):
    page = new_page(**PHONE)
    page.goto("/admin/")
    sign_in(page, admin.username, admin.password)

    pages = crawl(page, "/admin/")
    assert {"/admin/audit/auditlog/", "/admin/accounts/invitation/1/change/"} < pages.keys()
    assert [*chain(*pages.values())] == []


def test_signing_up_and_in_with_every_mistake(server, new_page):
    page = new_page(**PHONE)
    found = []
    for path in ("/accounts/forgot/", "/accounts/inactive/", "/invite/none", "/accounts/login/"):
        page.goto(path)
        found += faults(page)
    found += submit(page, login="1002", password="wrong")

    page.goto(server.manage("invite").stdout.strip())
    found += submit(page, username="? ?", password1="123", password2="123")
    found += submit(page, username="1002", password1="123", password2="123")
    found += submit(page, username="1002", password1=PASSWORD, password2=PASSWORD)
    expect(page.locator("#new-vault-key")).to_contain_text("hvk_")
    found += faults(page)

    page.goto("/settings/tokens/new/")
    found += submit(page, name="笔记本电脑")
    expect(page.get_by_text(f"hashee login {server.url}", exact=True)).to_be_visible()
    page.goto("/settings/security/two-step/")
    found += submit(page, code="0")
    found += submit(page, code=totp(page.locator("#totp-key").inner_text()))
    expect(page.locator("#recovery-codes")).to_be_visible()
    page.goto("/settings/security/two-step/")
    found += faults(page)

    page.context.clear_cookies()
    page.goto("/accounts/login/")
    found += submit(page, login="1002", password=PASSWORD)
    found += submit(page, code="0")
    assert found == []
