"""Importing again and again, through the real client and server."""

import json

import pytest

from conversations.models import Session
from hashee_sdk import HasheeError, limits
from hashee_sdk.importers.pipeline import import_paths
from tests import cast
from tests.cast import refused
from tests.importers.sources import ClaudeLog, chatgpt, result, said, use, write
from tests.servers import granted
from vault.models import Item


def stored():
    return sorted(Item.objects.values_list("uid", "change"))


def contents(client, session_id):
    return [message["content"] for message in client.messages(session_id)]


@pytest.fixture
def bring(alice, tmp_path):
    return lambda name, content: import_paths(alice, [write(tmp_path / name, content)])


@pytest.fixture
def mixed(tmp_path):
    write(tmp_path / "in/diary.md", "Dear diary #mood")
    write(tmp_path / "in/c.vcf", "BEGIN:VCARD\nFN:Jo\nEND:VCARD")
    write(tmp_path / "in/b.html", '<DT><A HREF="https://a.test">A</A>')
    write(tmp_path / "in/chat.json", [chatgpt("Hi", "Hello", chat_id="source-id"), chatgpt(chat_id="empty")])
    return tmp_path / "in"


def test_an_ordinary_token_imports_and_a_second_time_changes_nothing(alice, mixed):
    tool = cast.person(alice.user, full_access=False, vault_key=alice.vault_key)
    first, before = import_paths(tool, [mixed]), stored()
    again = import_paths(tool, [mixed, mixed / "diary.md"])
    assert first.imported == again.unchanged == {"note": 1, "contact": 1, "bookmark": 1, "session": 1}
    assert (again.imported, again.sessions, again.failed, stored()) == ({}, first.sessions, [], before)
    assert again.skipped == [(str(mixed / "chat.json"), "record 2", "the conversation has no messages")]
    assert said(alice.messages(first.sessions[0])) == [("U", "Hi"), ("A", "Hello")]
    assert alice.session(first.sessions[0]).agent_name == "ChatGPT"


def test_the_server_is_sent_no_path_source_id_or_text(alice, bob, mixed):
    sent = []
    alice.api.http.event_hooks["request"].append(lambda request: sent.append(request.content.decode()))
    mine, theirs = import_paths(alice, [mixed], prune=True), import_paths(bob, [mixed])
    assert mine.sessions != theirs.sessions
    assert len(sent) > 5
    for word in ("diary", "source-id", "a.test", "Hello", mixed.parent.name):
        assert word not in "".join(sent)


def test_a_grown_log_is_appended_to_and_a_rewound_one_swaps_its_tail(alice, bring):
    log = ClaudeLog().user("yes").reply("ok", uuid="fork")
    [session] = bring("a.jsonl", log).sessions
    alice.rename_session(session, "Mine")
    alice.send(session, "By hand")
    bring("a.jsonl", log.user("yes").reply("ok"))
    assert [(m["id"], m["content"]) for m in alice.messages(session)] == list(
        enumerate(["yes", "ok", "By hand", "yes", "ok"], 1)
    )
    bring("moved.jsonl", log.user("no", parent="fork"))
    assert contents(alice, session) == ["yes", "ok", "By hand", "no"]
    bring("a.jsonl", log[:4])
    assert contents(alice, session) == ["yes", "ok", "By hand", "yes", "ok"]
    assert [each.title for each in alice.sessions()] == ["Mine"]


def test_a_retracted_message_stays_away_even_when_it_has_grown(alice, bring):
    log = ClaudeLog().user("Go").reply("Regretted", reply_id="m")
    [session] = bring("a.jsonl", log).sessions
    alice.delete_message(session, 2)
    bring("a.jsonl", log.reply(use("1", "Bash", command="ls"), reply_id="m").user([result("1", "x")]))
    assert contents(alice, session) == ["Go", "x"]


def test_an_older_export_never_replaces_a_newer(alice, bring, tmp_path):
    [session] = bring("in/2026.json", chatgpt("a", "b", "c")).sessions
    assert "later version" in bring("in/2025.json", chatgpt("a", "b")).skipped[0].reason
    before = stored()
    assert import_paths(alice, [tmp_path / "in"]).sessions == [session]
    assert (contents(alice, session), stored()) == (["a", "b", "c"], before)


def test_of_two_exports_in_one_run_the_newer_wins(alice, tmp_path):
    write(tmp_path / "2025.json", chatgpt("a", "x"))
    write(tmp_path / "2026.json", chatgpt("a", "b", "c"))
    [session] = import_paths(alice, [tmp_path]).sessions
    assert contents(alice, session) == ["a", "b", "c"]


def test_an_interrupted_import_resumes(alice, bring, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ITEMS", 4)
    words, call, writes = list("abcdefghijk"), alice.api.call, []

    def failing(method, path, *rest, **options):
        writes.extend([path] * (path == "/v1/import/sessions"))
        if len(writes) == 3:
            raise HasheeError("UNAVAILABLE", "The network is down.")
        return call(method, path, *rest, **options)

    with monkeypatch.context() as patch, refused("UNAVAILABLE"):
        patch.setattr(alice.api, "call", failing)
        bring("a.json", chatgpt(*words))
    before = stored()
    [session] = bring("a.json", chatgpt(*words)).sessions
    assert contents(alice, session) == words
    assert len(before) == 8
    assert set(before) < set(stored())


def test_many_sessions_cost_no_more_queries_than_few(alice, bring, django_assert_max_num_queries):
    alice.catch_up()
    with django_assert_max_num_queries(30):
        report = bring("a.json", [chatgpt("a", "b", chat_id=str(n)) for n in range(60)])
    assert len(set(report.sessions)) == Session.objects.count() == 60


def test_a_side_task_joins_its_parent_whichever_comes_first(alice, bring, tmp_path):
    [side] = bring("in/agent-1.jsonl", ClaudeLog().user("Brief", isSidechain=True, agentId="1")).sessions
    assert alice.session(side).parent_id is None
    [main] = bring("in/s1.jsonl", ClaudeLog().user("Main")).sessions
    import_paths(alice, [tmp_path / "in"])
    assert alice.session(side).parent_id == main
    alice.api.call("POST", "/v1/import/side-tasks", {"side_tasks": [{"id": main, "parent_id": side}]})
    assert alice.session(main).parent_id is None


def test_a_changed_note_is_updated_and_a_live_grant_follows(alice, bot, bring):
    bring("a.md", "Old #work")
    grant = granted(alice, bot, "knowledge:read")
    assert bring("a.md", "New #Work").imported == {"note": 1}
    page = bot.read_user_data(
        user_id=alice.id, grant_id=grant.id, scope="knowledge:read", filters={"tags": ["work"]}
    )
    assert ([note["body"] for note in page], page.pending) == (["New #Work"], 0)


def test_prune_removes_only_what_is_gone_from_that_folder(alice, tmp_path):
    for name in ("v/keep", "v/gone", "v/dir/gone", "v/sub/alone", "v/sub/keep", "v/broken", "other/keep"):
        write(tmp_path / f"{name}.md", name)
    alice.add_notes([{"title": "by hand", "body": "by hand"}])
    import_paths(alice, [tmp_path / "v", tmp_path / "other"])
    import_paths(alice, [tmp_path / "v/sub/alone.md"])
    for name in ("v/gone", "v/dir/gone", "v/sub/alone", "other/keep"):
        (tmp_path / f"{name}.md").unlink()
    write(tmp_path / "v/broken.md", b"\xff")
    assert import_paths(alice, [tmp_path / "v"]).pruned == 0
    assert import_paths(alice, [tmp_path / "v"], prune=True).pruned == 3
    left = {note["body"] for note in alice.notes()}
    assert left == {"by hand", "v/keep", "v/sub/keep", "v/broken", "other/keep"}


def test_one_bad_message_or_note_does_not_sink_the_rest(alice, tmp_path):
    deep = json.loads("[" * 150 + "]" * 150)
    write(tmp_path / "a.jsonl", ClaudeLog().user("x\ud800").reply(use("1", "t", deep=deep)).user("End"))
    write(tmp_path / "tags.md", " ".join(f"#t{n}" for n in range(limits.TAGS + 1)))
    write(tmp_path / "z\udcff.md", "An odd name")
    report = import_paths(alice, [tmp_path])
    assert contents(alice, report.sessions[0]) == ["x\ufffd", "End"]
    assert [note["title"] for note in alice.notes()] == ["z\ufffd"]
    assert [skip.place for skip in report.skipped] == ["message 2", ""]


@pytest.mark.parametrize("content", ["", "[]", '{"a": 1}', "Prose", json.dumps(chatgpt())], ids=range(5))
def test_a_file_that_yields_nothing_fails(bring, tmp_path, content):
    report = bring("a.json", content)
    assert (report.failed, len(report.skipped)) == ([tmp_path / "a.json"], 1)


def test_namesakes_in_two_files_are_two_contacts(alice, bring):
    for name in "ab":
        bring(f"{name}.vcf", f"BEGIN:VCARD\nFN:Jo\nNOTE:{name}\nEND:VCARD")
    assert [contact["note"] for contact in alice.contacts()] == ["a", "b"]


def test_the_routes_keep_to_their_owner(alice, bob, bot, bring):
    [session] = bring("a.json", chatgpt("a")).sessions
    before = stored()

    def post(client, route, **body):
        return client.api.call("POST", f"/v1/import/{route}", body)

    bob.catch_up()  # Enrols his keys.
    assert post(bob, "outlines", ids=[session]) == {"outlines": {}}
    assert post(bob, "digests", collection="conversations", ids=[session]) == {"digests": {}}
    with refused("CONFLICT"):
        post(bob, "sessions", sessions=[{"id": session, "remove": [1, 9]}])
    with refused("FORBIDDEN"):
        post(bot, "outlines", ids=[session])
    with refused("INVALID_REQUEST", match="version 8"):
        post(alice, "sessions", sessions=[{"id": bot.conversation_id, "remove": [1, 9]}])
    with refused("INVALID_REQUEST"):
        post(alice, "sessions", sessions=[{"id": session, "remove": [1]}])
    assert stored() == before
