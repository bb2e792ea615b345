"""Alice, with one of everything; and a request for each route that is valid when the right caller makes it."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import uuid4

import httpx
import orjson
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, resolve

from core.actors import SYSTEM
from hashee_sdk import AgentClient, UserClient
from hashee_sdk.user.agents import seal_title
from shares.services import set_public_links
from tests import cast
from tests.servers import granted

KNOWLEDGE = "knowledge:read"


def all_routes(patterns=None, prefix=""):
    """Each route, with its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from all_routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.callback


@contextmanager
def undone():
    """A block whose changes to the database are rolled back."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@dataclass
class Call:
    method: str
    path: str
    body: object = None
    headers: dict | None = None

    def send(self, *, token=None, user=None, **changes):
        call, client = replace(self, **changes), Client()
        if user:
            client.force_login(user)
        headers = (call.headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
        body = b"" if call.body is None else json.dumps(call.body).encode()
        return client.generic(call.method, call.path, body, "application/json", headers=headers)


class CapturedError(Exception):
    pass


class Capture(cast.InProcess):
    """Stops an SDK call just before it reaches one route."""

    def __init__(self):
        self.target = None

    def handle_request(self, request: httpx.Request):
        if self.target == f"{request.method} {resolve(request.url.path).route}":
            lent = {name: value for name, value in request.headers.items() if name == "hashee-session-key"}
            body = orjson.loads(request.read() or b"null")
            raise CapturedError(Call(request.method, request.url.raw_path.decode(), body, lent))
        return super().handle_request(request)


class World:
    def __init__(self, alice, bot):
        self.alice, self.bot = alice, bot
        [self.note_id] = alice.add_notes([{"title": "A note", "tags": ["work"]}])
        alice.send(bot.conversation_id, "Hello.")
        self.grant = granted(alice, bot, KNOWLEDGE)
        self.request = bot.request_access(user_id=alice.id, scopes=[KNOWLEDGE], reason="A private reason.")
        set_public_links(actor=SYSTEM, enabled=True)
        self.public = alice.share(alice.create_session("Public").id, public_days=1)
        self.values = {
            "agent_id": bot.id,
            "user_id": alice.id,
            "grant_id": self.grant.id,
            "request_id": self.request.id,
            "session_id": bot.conversation_id,
            "item_id": self.note_id,
            "token_id": alice.user.tokens.get().id,
            "collection": "knowledge",
            "message_id": 1,
            "number": cast.events_of(bot, "message.new")[0].number,
            "token": alice.share(bot.conversation_id).token,
            "name": "api",
        }
        self.private = {
            self.grant.id,
            self.request.id,
            self.note_id,
            bot.conversation_id,
            "A private reason.",
        }

    def call(self, method, route):
        if not (act := CALLS.get(f"{method} {route}")):
            values = self.values | ({"token": self.public.token} if "public" in route else {})
            return Call(method, "/" + re.sub(r"<\w+:(\w+)>", lambda name: str(values.get(name[1], 0)), route))
        transport = Capture()
        alice = UserClient(
            cast.URL, token=self.alice.token, vault_key=self.alice.vault_key, transport=transport
        )
        bot = AgentClient(cast.URL, token=self.bot.made.token, key=self.bot.made.key, transport=transport)
        transport.target = f"{method} {route}"
        try:
            act(alice, bot, self)
        except CapturedError as captured:
            return captured.args[0]
        raise AssertionError(f"Nothing called {transport.target}.")


def _session(world):
    return world.bot.conversation_id


def _import_session(alice, bot, world):
    channel = alice.channel(alice.vault.blind_id("a transcript"))
    step = {
        "id": channel.session_id,
        "title": seal_title(channel, {"title": "Imported"}),
        "digest": str(uuid4()),
    }
    alice.api.call("POST", "/v1/import/sessions", {"sessions": [step]})


def _plain(method, path, body=None, query=None):
    """`path`, `body` and `query` may be functions of the world."""

    def act(alice, bot, world):
        where, what, asked = (each(world) if callable(each) else each for each in (path, body, query))
        alice.api.call(method, where, what, query=asked)

    return act


def _after_sealing(act):
    return lambda alice, *rest: (alice.api.call("GET", "/v1/log/checkpoint"), act(alice, *rest))


_AGENT, _GRANT, _SESSION = (
    "v1/agents/<uuid:agent_id>",
    "grants/<uuid:grant_id>",
    "v1/sessions/<uuid:session_id>",
)
_REQUEST, _ITEMS = "v1/grant-requests/<uuid:request_id>", "v1/items/<collection:collection>"

CALLS = {
    f"GET {_AGENT}/{_GRANT}/data": lambda a, b, w: b.read_user_data(
        user_id=a.id,
        grant_id=w.grant.id,
        scope=KNOWLEDGE,
        filters={"tags": ["work"], "since": "2020-01-01T00:00:00Z"},
        cursor="0",
    ),
    "POST v1/wraps": _plain(
        "POST",
        "/v1/wraps",
        lambda w: {"done": [{"grant_id": w.grant.id, "scope": KNOWLEDGE, "envelopes": [[1, bytes(73)]]}]},
    ),
    "POST v1/grant-requests": lambda a, b, w: b.request_access(
        user_id=a.id,
        scopes=[{"id": "conversations:read", "duration_days": 1, "lookback_days": 1}],
        reason="More.",
    ),
    f"GET {_REQUEST}/coverage": _plain(
        "GET", lambda w: f"/v1/grant-requests/{w.request.id}/coverage", query={"scope": KNOWLEDGE}
    ),
    f"POST {_REQUEST}/approve": lambda a, b, w: a.approve(w.request.id),
    f"POST {_REQUEST}/reject": lambda a, b, w: a.reject(w.request.id, "No."),
    f"POST {_SESSION}/share": lambda a, b, w: a.share(a.create_session("New").id, public_days=3),
    f"PUT {_SESSION}/share": lambda a, b, w: a.refresh_share(_session(w)),
    f"GET {_SESSION}/export/markdown": lambda a, b, w: a.export_markdown(_session(w), full=True),
    "POST v1/sessions": lambda a, b, w: a.create_session("New", agent_id=b.id, parent_id=_session(w)),
    f"PATCH {_SESSION}": lambda a, b, w: a.rename_session(_session(w), "Renamed"),
    f"GET {_SESSION}/messages": lambda a, b, w: a.messages(_session(w)),
    f"POST {_SESSION}/messages": lambda a, b, w: a.send(_session(w), "More."),
    f"PUT {_SESSION}/messages/<int:message_id>": lambda a, b, w: a.edit_message(_session(w), 1, "Edited."),
    "POST v1/import/digests": _plain(
        "POST", "/v1/import/digests", lambda w: {"collection": "knowledge", "ids": [w.note_id]}
    ),
    "POST v1/import/folder-notes": _plain("POST", "/v1/import/folder-notes", {"folders": [str(uuid4())]}),
    "POST v1/import/outlines": _plain("POST", "/v1/import/outlines", lambda w: {"ids": [_session(w)]}),
    "POST v1/import/sessions": _import_session,
    "POST v1/import/side-tasks": _plain(
        "POST",
        "/v1/import/side-tasks",
        lambda w: {"side_tasks": [{"id": _session(w), "parent_id": w.alice.create_session("Up").id}]},
    ),
    f"POST {_ITEMS}": lambda a, b, w: a.update_note(w.note_id, body="Edited."),
    f"POST {_ITEMS}/delete": lambda a, b, w: a.delete_notes([w.note_id]),
    "PUT v1/me": lambda a, b, w: a.set_public_profile("Name", "Bio"),
    "PUT v1/me/keys": _plain("PUT", "/v1/me/keys", lambda w: w.alice.vault.public.to_wire()),
    "POST v1/agents": lambda a, b, w: a.create_agent("New"),
    f"PATCH {_AGENT}": lambda a, b, w: a.disable_agent(b.id),
    f"PUT {_AGENT}/relation": lambda a, b, w: a.connect(w.bot.made.connect_url),
    "GET v1/log/consistency": _after_sealing(
        _plain("GET", "/v1/log/consistency", query={"old_size": 1, "size": 2})
    ),
    "POST v1/log/proofs": _after_sealing(
        _plain("POST", "/v1/log/proofs", lambda w: {"size": 2, "ids": [w.alice.access_log()[0].id]})
    ),
    "POST v1/events/ack": _plain("POST", "/v1/events/ack", {"through": 99}),
}
