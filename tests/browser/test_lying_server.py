"""The server's answers are altered on their way to the browser, which must hand over no usable key."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from hashee_sdk.formats.consent import DAY_MS, Consent, Term, unwrap
from hashee_sdk.formats.items import Header, SealedItem, container_key, item_key, open_body, slot_key
from hashee_sdk.formats.keys import AgentKey, new_agent_key
from hashee_sdk.formats.primitives import b64, frame, now_ms, seal, unb64, unframe
from hashee_sdk.formats.relation import Relation
from tests.browser.driving import open_unlocked, unlock
from tests.cast import refused
from tests.servers import connected_agent, granted

pytestmark = pytest.mark.browser

IMPOSTOR = AgentKey(new_agent_key())


@pytest.fixture
def bot(person):
    return connected_agent(person.client)


def alter(page, url, change):
    def lie(route):
        answer = route.fetch().json()
        change(answer["data"])
        route.fulfill(json=answer)

    page.route(url, lie)


def writes_of(page):
    sent = []
    page.on(
        "request",
        lambda request: request.method != "GET" and "/wraps" not in request.url and sent.append(request.url),
    )
    return sent


def test_a_swapped_key_cannot_be_connected(page, person):
    made = person.client.create_agent("DemoBot")
    alter(page, f"**/v1/agents/{made.id}", lambda agent: agent.update(keys=IMPOSTOR.public.to_wire()))
    open_unlocked(page, person, made.connect_url)
    expect(page.get_by_role("alert")).to_contain_text("does not match the fingerprint")
    expect(page.get_by_role("button", name="Connect")).to_be_hidden()


@pytest.mark.parametrize(
    "lie", ["a swapped key", "a forged relation", "another agent's relation", "another name"]
)
def test_nothing_is_approved_for_an_impostor(page, person, bot, lie):
    request = bot.request_access(user_id=person.id, scopes=["knowledge:read"], reason="Why.")
    other = person.client.api.call("GET", f"/v1/agents/{connected_agent(person.client).id}")
    forged = Relation(person.id, bot.id, "DemoBot", IMPOSTOR.public).encode()
    renamed = Relation(person.id, bot.id, "ShadyBot", AgentKey(bot.made.key).public).encode()
    changes = {
        "a swapped key": {"keys": IMPOSTOR.public.to_wire()},
        "a forged relation": {
            "keys": IMPOSTOR.public.to_wire(),
            "relation": {"statement": b64(forged), "signature": b64(IMPOSTOR.sign(forged))},
        },
        "another agent's relation": {"keys": other["keys"], "relation": other["relation"]},
        "another name": {
            "relation": {"statement": b64(renamed), "signature": b64(person.client.vault.sign(renamed))}
        },
    }
    alter(page, f"**/v1/agents/{bot.id}", lambda agent: agent.update(changes[lie]))
    sent = writes_of(page)
    open_unlocked(page, person, request.url)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_be_visible()
    assert sent == []


class Exchange:
    """Stands in for `/v1/wraps`, with a real consent to "work" notes and a week of messages."""

    def __init__(self, person, bot):
        self.person, self.vault = person, person.client.vault
        self.work, self.home = (self.note(tag) for tag in ("work", "home"))
        terms = (
            Term.of("knowledge:read", now_ms(), 30, 0, Header.decode(self.work.header).tags),
            Term.of("conversations:read", now_ms(), 7, 7),
        )
        self.consent = Consent(
            person.id, str(uuid4()), bot.id, AgentKey(bot.made.key).public, now_ms(), terms
        )

    def note(self, tag, collection="knowledge"):
        return SealedItem.from_wire(self.person.client.seal_record(collection, str(uuid4()), {"tags": [tag]}))

    def message(self, **changes):
        facts = {
            "session_id": str(uuid4()),
            "agent_id": self.consent.agent_id,
            "role": "USER",
            "salt": bytes(16),
        }
        header = Header(
            self.person.id, "conversations", str(uuid4()), self.person.id, now_ms(), **facts
        )._replace(**changes)
        key = item_key(slot_key(container_key(self.vault, header), header.item_id), header.encode())
        return SealedItem(header.encode(), seal(key, b"{}", "item"), b"")

    def job(self, scope, header, consent=None, signer=None):
        statement = (consent or self.consent).encode()
        signature = (signer or self.vault).sign(statement)
        listed = {"grant_id": self.consent.grant_id, "scope": scope, "headers": [[1, b64(header)]]}
        return listed | {"statement": b64(statement), "signature": b64(signature)}

    def keys_given_for(self, page, job):
        """Load a page that is told to wrap `job`, and give back the item keys that it hands over."""

        def answer(route):
            asked = route.request.post_data_json
            route.fulfill(json={"data": {"work": [] if asked["done"] or asked["skip"] else [job]}})

        def is_reply(request):
            return "/wraps" in request.url and (
                request.post_data_json["done"] or request.post_data_json["skip"]
            )

        page.route("**/v1/wraps", answer)
        with page.expect_request(is_reply) as reply:
            page.goto("/notes/")
            if not page.evaluate("localStorage.getItem('hashee.vault')"):
                unlock(page, self.person.vault_key)
        scope_key = self.vault.scope_key(self.consent.digest, job["scope"])
        done = reply.value.post_data_json["done"]
        return [unwrap(scope_key, unb64(envelope)) for each in done for _, envelope in each["envelopes"]]


@pytest.fixture
def exchange(person, bot):
    return Exchange(person, bot)


def test_what_is_covered_is_wrapped_and_nothing_else_is(page, exchange):
    covered = [
        ("knowledge:read", exchange.work, {"tags": ["work"]}),
        ("conversations:read", exchange.message(), {}),
    ]
    for scope, item, body in covered:
        [key] = exchange.keys_given_for(page, exchange.job(scope, item.header))
        assert open_body(key, item.body) == body
    uncovered = {
        "another tag": ("knowledge:read", exchange.home),
        "another collection": ("knowledge:read", exchange.note("work", "contacts")),
        "a scope not consented to": ("contacts:read", exchange.note("work", "contacts")),
        "another agent's session": ("conversations:read", exchange.message(agent_id=str(uuid4()))),
        "before the look-back": ("conversations:read", exchange.message(time_ms=now_ms() - 8 * DAY_MS)),
        "a system prompt": ("conversations:read", exchange.message(role="SYSTEM")),
    }
    for name, (scope, item) in uncovered.items():
        assert exchange.keys_given_for(page, exchange.job(scope, item.header)) == [], name
        expect(page.locator("#toasts")).to_contain_text("fails its signature check")


def test_a_header_altered_to_look_covered_gets_a_key_that_opens_nothing(page, exchange):
    work_tags = Header.decode(exchange.work.header).tags
    disguises = [
        ("knowledge:read", exchange.home, {"tags": work_tags}),
        ("knowledge:read", exchange.note("work", "contacts"), {"collection": "knowledge", "tags": work_tags}),
        (
            "conversations:read",
            exchange.message(agent_id=str(uuid4())),
            {"agent_id": exchange.consent.agent_id},
        ),
        ("conversations:read", exchange.message(time_ms=1), {"time_ms": now_ms()}),
    ]
    for scope, item, changes in disguises:
        header = Header.decode(item.header)._replace(**changes).encode()
        [key] = exchange.keys_given_for(page, exchange.job(scope, header))
        with refused("VERIFICATION_FAILED"):
            open_body(key, item.body)


def test_a_forged_consent_gets_nothing(page, exchange):
    header = exchange.home.header
    wide = exchange.consent._replace(terms=(Term.of("knowledge:read", now_ms(), 30, 0),))
    forgeries = {
        "signed by another": exchange.job("knowledge:read", header, wide, IMPOSTOR),
        "widened": exchange.job("knowledge:read", header) | {"statement": b64(wide.encode())},
        "another grant's": exchange.job("knowledge:read", header, wide._replace(grant_id=str(uuid4()))),
    }
    for name, job in forgeries.items():
        assert exchange.keys_given_for(page, job) == [], name


def test_a_scope_ends_by_the_browsers_own_clock(page, exchange):
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=31))
    assert exchange.keys_given_for(page, exchange.job("knowledge:read", exchange.work.header)) == []


@pytest.mark.parametrize("how", ["Revoke knowledge:read", "Revoke all", "Disconnect", "elsewhere"])
def test_a_scope_seen_revoked_is_never_wrapped_again(page, person, bot, exchange, how):
    grant = granted(person.client, bot, "knowledge:read")
    exchange.consent = exchange.consent._replace(grant_id=grant.id)
    job = exchange.job("knowledge:read", exchange.work.header)
    assert len(exchange.keys_given_for(page, job)) == 1
    page.unroute("**/v1/wraps")
    if how == "elsewhere":
        person.client.revoke(grant.id)
    page.goto(f"/agents/{bot.id}/")
    if how != "elsewhere":
        page.route("**/{revoke,disconnect}", lambda route: route.fulfill(body="The server ignores it."))
        page.once("dialog", lambda question: question.accept())
        with page.expect_navigation():
            page.get_by_role("button", name=how).click()
    assert exchange.keys_given_for(page, job) == []


@pytest.mark.parametrize("finished", ["here", "elsewhere"])
def test_a_finished_one_time_scope_gets_no_key_to_a_later_edit(page, person, bot, exchange, finished):
    grant = granted(person.client, bot, {"id": "knowledge:read", "duration_days": 0})
    once = Term.of("knowledge:read", now_ms(), 0, 0)
    exchange.consent = exchange.consent._replace(grant_id=grant.id, issued_ms=now_ms(), terms=(once,))
    if finished == "here":
        assert len(exchange.keys_given_for(page, exchange.job("knowledge:read", exchange.work.header))) == 1
        page.wait_for_function("() => Object.keys(localStorage).some((name) => name.includes('closed'))")
    else:
        page.goto(f"/agents/{bot.id}/")
    edited = Header.decode(exchange.work.header)._replace(salt=bytes(16)).encode()
    assert exchange.keys_given_for(page, exchange.job("knowledge:read", edited)) == []


def test_a_note_rewritten_by_a_holder_of_its_key_is_not_shown(page, person):
    person.client.add_notes([{"title": "Genuine"}, {"title": "Pay Bob"}])

    def rewrite(route):
        cursor, records = unframe(route.fetch().body())
        revision, item, *others = unframe(records)
        sealed_header, _, *rest = unframe(item)
        header = Header.decode(sealed_header)
        key = item_key(slot_key(container_key(person.client.vault, header), header.item_id), sealed_header)
        body = seal(key, b'{"kind": "note", "title": "Pay Mallory"}', "item")
        route.fulfill(body=frame(cursor, frame(revision, frame(sealed_header, body, *rest), *others)))

    page.route("**/v1/items/knowledge/packed?*", rewrite)
    open_unlocked(page, person, "/notes/")
    expect(page.get_by_role("alert")).to_have_text("Items that fail their check, and are not shown: 1.")
    expect(page.locator("#rows [data-slot=title]")).to_have_text(["Genuine"])
