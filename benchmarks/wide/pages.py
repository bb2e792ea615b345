"""Every page and form, and the routes that only a browser calls: the time until the server's answer is whole."""

import re

import httpx

from benchmarks import seeding
from benchmarks.wide.account import KNOWLEDGE
from benchmarks.wide.jobs import Job

_PLAIN = (
    *("", "notes/", "bookmarks/", "contacts/", "sessions/", "notifications/", "log/", "log/activity/"),
    *("agents/", "agents/new/", "help/", "help/api/", "healthz", "v1/schema"),
    *("settings/", "settings/profile/", "settings/security/", "settings/security/two-step/"),
    *("settings/tokens/", "settings/data/", "accounts/confirm/", "accounts/logout/"),
    *("admin/", "admin/grants/grant/", "admin/grants/grantrequest/", "admin/audit/grantaccesslog/"),
    *("admin/audit/auditlog/", "admin/accounts/user/", "admin/accounts/agent/", "admin/accounts/invitation/"),
    *(
        "admin/shares/setting/",
        "v1/items/knowledge?order=newest",
        "v1/items/knowledge/packed",
        "v1/items/knowledge/segments",
        "v1/sessions",
        "v1/audit-log",
    ),
)


class Browser:
    def __init__(self, made):
        self._http = httpx.Client(base_url=made.server.url, timeout=600)
        self._http.cookies["sessionid"] = seeding.sign_in(made.server, made.account).partition("=")[2]
        self.get("/accounts/logout/")  # For the CSRF cookie.

    def get(self, path):
        return self._http.get(path, follow_redirects=True).raise_for_status()

    def post(self, path, **fields):
        answer = self._http.post(path, data=fields, headers={"X-CSRFToken": self._http.cookies["csrftoken"]})
        assert not answer.is_error, answer.text
        return answer


def jobs(made):
    owner, browser = made.owner, Browser(made)
    agent, asked = made.agent.id, made.ask(KNOWLEDGE, "conversations:read.all").id

    def page(name, path):
        return Job(f"GET {name}", lambda: browser.get(path))

    def form(route, new_id):
        return Job(f"POST {route}", lambda value: browser.post(route.replace("ID", value)), new_id)

    def new_token():
        browser.post("/settings/tokens/new/", name="Brief")
        return re.findall("/settings/tokens/([0-9a-f-]{36})/revoke", browser.get("/settings/tokens/").text)[0]

    yield from (page(f"/{path}", f"/{path}") for path in _PLAIN)
    for route, value in {
        "/agents/ID/": agent,
        "/agents/ID/connect": agent,
        "/requests/ID/": asked,
        "/requests/ID/card": asked,
        f"/v1/grant-requests/ID/coverage?scope={KNOWLEDGE}": asked,
        "/sessions/ID/": made.chat_id,
        "/v1/sessions/ID/messages": made.chat_id,
        "/admin/grants/grant/ID/change/": made.grant_id,
    }.items():
        yield page(route, route.replace("ID", value))
    for name, session_id in {"the long chat": made.chat_id, **made.awkward}.items():
        token = owner.share(session_id).token
        yield page(f"/share/TOKEN, of {name}", f"/share/{token}")
        yield page(f"/v1/share/TOKEN, of {name}", f"/v1/share/{token}")
    public = owner.share(made.new_session(), public_days=1).token
    yield from (page(f"{route}TOKEN", route + public) for route in ("/share/public/", "/v1/share/public/"))

    yield form("/requests/ID/reject", lambda: made.ask().id)
    yield form("/grants/ID/revoke", made.new_grant)
    yield form("/links/ID/revoke", made.new_link)
    for verb in ("revoke", "disconnect", "token", "disable", "enable"):
        yield form(f"/agents/ID/{verb}", made.new_agent)
    yield Job("POST /language/", lambda: browser.post("/language/", language="en"))
    yield Job("POST /settings/tokens/new/", lambda: browser.post("/settings/tokens/new/", name="Brief"))
    yield form("/settings/tokens/ID/revoke", new_token)


def last_jobs(made):
    """They leave the account unfit for the others."""
    account, browser = made.account, Browser(made)
    yield Job("POST /accounts/login/", lambda: seeding.sign_in(made.server, account), bulk=True)
    yield Job(
        "POST /settings/data/reset-vault/",
        lambda _: browser.post("/settings/data/reset-vault/", name=account.username).next_request.url,
        lambda: browser.post("/accounts/confirm/", password=account.password),
        bulk=True,
    )
