from datetime import timedelta

import pytest
import time_machine
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import User
from hashee_sdk.masking import MASK
from shares import viewing
from tests import cast
from tests.shares.helpers import (
    AWS_KEY,
    PIXEL,
    allow_public_links,
    append_as_is,
    assistant,
    audit_rows,
    call,
    change,
    chat,
    contents,
    http,
    payload,
    session_with,
    signed_in,
    tool,
    user,
)


def test_the_payload_has_what_the_owner_sees_but_for_the_private_part(alice, bob):
    messages = [
        user("Why is CI red?", images=[PIXEL]),
        assistant(
            "A missing pin.",
            thinkingContent="Hmm.",
            toolCalls=[call("c1", arguments={"command": "pytest"}, summary="Ran the tests")],
            fileChanges=[change("requirements.txt", "MODIFIED", 1)],
        ),
        tool("c1", "3 passed"),
    ]
    session = session_with(alice, messages)
    token = alice.share(session).token

    response = http(bob).get(f"/v1/share/{token}")

    data = response.json()["data"]
    assert data.keys() == {"session", "share", "messages", "hasMore", "nextBeforeMessageId"}
    assert data["session"].keys() == {"id", "title", "agentName", "createdAt", "sessionType"}
    assert (data["session"]["id"], data["session"]["title"]) == (session, "Fix the build")
    assert (data["share"]["viewCount"], data["share"]["sharedBy"]) == (1, "Alice")
    for shown, own in zip(data["messages"], alice.messages(session), strict=True):
        own.pop("thinkingContent", None)
        assert {name: shown[name] for name in own} == own
    assert "thinking" not in response.text.lower()
    assert token not in response.text


def test_a_live_session_names_its_agent(alice, bob, bot):
    bot.send(bot.conversation_id, "On it.")

    page = payload(bob, alice.share(bot.conversation_id).token)

    assert (page["session"]["agentName"], contents(page)) == ("DemoBot", ["On it."])


@pytest.mark.parametrize("route", ["/v1/share", "/share"])
def test_every_dead_link_gets_the_same_bytes(alice, bob, route):
    allow_public_links()
    carol = cast.person(username="carol")
    revoked, deleted, expired = (session_with(alice, chat(1)) for _ in range(3))
    tokens = [
        alice.share(revoked).token,
        alice.share(deleted).token,
        alice.share(expired, public_days=1).token,
        carol.share(session_with(carol, chat(1))).token,
    ]
    reader = signed_in(bob)
    assert {reader.get(f"{route}/{token}").status_code for token in tokens} == {200}
    alice.revoke_share(revoked)
    alice.delete_session(deleted)
    User.objects.filter(id=carol.id).update(is_active=False)
    tokens += ["0" * 64, "abc", "g" * 64, tokens[0] + "0", "a/b", "%00", "密" * 64]
    logged = len(audit_rows())

    with time_machine.travel(timezone.now() + timedelta(days=1)):
        answers = [reader.get(f"{route}/{token}") for token in tokens]

    for answer in answers:
        del answer["X-Request-Id"]
    assert len({(each.status_code, each.content, *each.items()) for each in answers}) == 1
    assert answers[0].status_code == 404
    assert ("SHARE_NOT_FOUND" if route == "/v1/share" else "does not exist") in answers[0].text
    assert len(audit_rows()) == logged


def test_a_link_works_again_once_its_owner_is_enabled_and_refusals_were_not_counted(alice, bob):
    token = alice.share(session_with(alice, chat(1))).token
    User.objects.filter(id=alice.id).update(is_active=False)
    assert http(bob).get(f"/v1/share/{token}").status_code == 404

    User.objects.filter(id=alice.id).update(is_active=True)

    assert payload(bob, token)["share"]["viewCount"] == 1


def test_a_token_works_in_either_case(alice, bob):
    token = alice.share(session_with(alice, chat(1))).token

    assert contents(payload(bob, token.upper())) == ["question 1", "answer 1"]


def test_without_a_login_the_api_gives_401_whatever_the_token(alice):
    token = alice.share(session_with(alice, chat(1))).token

    assert [http().get(f"/v1/share/{each}").status_code for each in (token, "0" * 64)] == [401, 401]


def test_only_first_pages_count_as_views(alice, bob):
    session = session_with(alice, chat(7))
    token = alice.share(session).token
    first = payload(bob, token)
    viewed_at = alice.get_share(session).last_viewed_at

    second = payload(bob, token, beforeMessageId=first["nextBeforeMessageId"])

    assert (len(first["messages"]), first["hasMore"]) == (10, True)
    assert (len(second["messages"]), second["hasMore"], second["nextBeforeMessageId"]) == (4, False, None)
    share = alice.get_share(session)
    assert viewed_at
    assert (share.view_count, share.last_viewed_at) == (1, viewed_at)


@pytest.mark.parametrize("route", ["/v1/share", "/share"])
def test_head_is_refused_and_leaves_no_trace(alice, bob, route):
    session = session_with(alice, chat(1))

    assert signed_in(bob).head(f"{route}/{alice.share(session).token}").status_code == 405
    assert (alice.get_share(session).view_count, len(audit_rows())) == (0, 1)


def test_no_cursor_reveals_anything_beyond_the_watermark(alice, bob):
    session = session_with(alice, chat(7))
    token = alice.share(session).token
    cursors = [14, 15, 16, 20, 2**31, 2**53 - 1]
    before = [payload(bob, token, beforeMessageId=cursor) for cursor in cursors]

    alice.append_messages(session, [tool("late", "later"), *chat(9)])

    assert [payload(bob, token, beforeMessageId=cursor) for cursor in cursors] == before


def test_pages_cross_blocks_of_keys(alice, bob):
    messages = chat(80)
    token, seen, cursor = alice.share(session_with(alice, messages)).token, [], None

    while cursor != 0:
        page = payload(bob, token, roundLimit=33, beforeMessageId=cursor)
        seen, cursor = contents(page) + seen, page["nextBeforeMessageId"] or 0

    assert seen == [message["content"] for message in messages]


@pytest.mark.parametrize("query", ["roundLimit=x", "beforeMessageId=-1", "beforeMessageId=1e99", "limit=3"])
def test_a_bad_query_names_its_field(alice, bob, query):
    answer = http(bob).get(f"/v1/share/{alice.share(session_with(alice, [])).token}?{query}").json()

    assert answer["code"] == "INVALID_REQUEST"
    assert answer["message"].startswith(query.split("=")[0])


@pytest.mark.parametrize("route", ["/v1/share", "/share"])
def test_no_row_no_data(alice, bob, monkeypatch, route):
    session = session_with(alice, chat(1))
    token = alice.share(session).token

    def fail(*arguments, **more):
        raise OperationalError("disk full")

    monkeypatch.setattr(viewing, "recording", fail)
    response = signed_in(bob).get(f"{route}/{token}")

    assert (response.status_code, response["Referrer-Policy"]) == (503, "no-referrer")
    assert "question" not in response.text
    assert alice.get_share(session).view_count == 0


@pytest.mark.parametrize("route", ["/v1/share", "/share"])
def test_a_long_session_takes_the_same_queries_as_a_short_one(alice, bob, route):
    tokens = [alice.share(session_with(alice, chat(count))).token for count in (5, 150)]
    reader, counts = http(bob), []
    reader.get(f"{route}/{tokens[0]}")

    for token in tokens:
        with CaptureQueriesContext(connection) as queries:
            assert reader.get(f"{route}/{token}").status_code == 200
        counts.append(sum("SAVEPOINT" not in str(query["sql"]) for query in queries))

    assert counts == [7, 7]


@pytest.mark.parametrize("way", ["payload", "page", "export"])
def test_what_never_leaves(alice, bob, way):
    session = session_with(
        alice,
        [
            {"role": "SYSTEM", "content": "canary-system"},
            user("Hello", injectedContext="canary-context"),
            assistant(
                "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
                thinkingContent="canary-thinking",
                metadata={"model": "m1", "systemPrompt": "canary-metadata"},
                toolCalls=[call("c1", "Write", {"file_path": "a.py", "content": "canary-file"})],
            ),
        ],
        f"Rotate {AWS_KEY}",
    )
    append_as_is(alice, session, "SYSTEM", {"content": "canary-careless-system"})
    careless = {
        "content": f"key {AWS_KEY}",
        "thinkingContent": "canary-careless",
        "metadata": {"cwd": "canary-cwd"},
        "images": ["data:image/svg+xml;base64,canary", "https://example.org/canary.png"],
        "toolCalls": [
            call("c2", arguments={"command": "x" * 50 + f" {AWS_KEY}", "password": "canary-password"}),
            call("c3", summary=f"Used {AWS_KEY}"),
        ],
        "fileChanges": [change(f"/tmp/{AWS_KEY}", "CREATED") | {"diff": "canary-diff"}],
    }
    append_as_is(alice, session, "ASSISTANT", careless)
    append_as_is(alice, session, "TOOL", {"toolCallId": "c2", "content": "API_TOKEN=canary-token-123"})

    if way == "export":
        shown = alice.export_markdown(session, full=True)
    else:
        shown = http(bob).get(f"{'/v1' * (way == 'payload')}/share/{alice.share(session).token}").text

    assert "canary" not in shown
    assert "AKIA" not in shown
    assert f"Rotate {MASK}" in shown
    assert "9fceb02d0ae598e95dc970b74767f19372d61af8" in shown


def test_colour_codes_do_not_hide_a_secret(alice, bob):
    session = session_with(alice, [])
    output = f"\x1b[31m{AWS_KEY}\x1b[0m DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m=hunter22 " + r"\u001b[0m"
    append_as_is(alice, session, "TOOL", {"content": output})

    assert contents(payload(bob, alice.share(session).token)) == [rf"{MASK} DB_PASSWORD={MASK} \u001b[0m"]


def test_a_message_of_any_shape_does_not_close_the_rest(alice, bob):
    session = session_with(alice, chat(1))
    odd = {"content": 5, "toolCalls": [1, {"arguments": 7}, {"name": [], "arguments": [None]}], "images": {}}
    append_as_is(alice, session, "ASSISTANT", odd | {"fileChanges": "all", "toolCallId": {}})
    append_as_is(alice, session, "TOOL", {})

    assert "answer 1" in http(bob).get(f"/share/{alice.share(session).token}").text
    assert "answer 1" in alice.export_markdown(session, full=True)


@pytest.mark.parametrize("path", ["/share/{}", "/v1/share/{}", "/share/public/{}", "/v1/share/public/{}"])
@pytest.mark.parametrize("is_signed_in", [True, False])
def test_every_answer_is_kept_from_caches_indexes_and_referers(alice, bob, path, is_signed_in):
    token = alice.share(session_with(alice, chat(1))).token

    response = (signed_in(bob) if is_signed_in else http()).get(path.format(token))

    assert (response["Cache-Control"], response["Referrer-Policy"]) == ("no-store", "no-referrer")
    assert "noindex" in response["X-Robots-Tag"]
    assert "script-src 'none'" in response["Content-Security-Policy"]
