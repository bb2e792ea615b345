import json
import shutil

import pytest

from hashee_sdk.importers.pipeline import import_paths
from hashee_sdk.takeout import take_out
from tests import cast
from tests.cast import refused
from tests.importers.sources import loaded
from tests.servers import granted

CONTACT = {
    "name": "Li, Zoë; " + "长" * 40,
    "note": "a\\b\nc",
    "emails": [{"label": "Side; job", "value": "z@x.test"}],
    "addresses": ["1 Elm, Oslo"],
    "other": [{"label": "nickname", "value": "Z"}],
    "tags": ["a,b"],
}


@pytest.fixture
def folder(alice, bot, tmp_path):
    titles = ("../../up", "Same", "same", "CON", "", "长" * 200)
    alice.add_notes([{"title": title, "body": "\n---\r\n #x ", "tags": ["A b"]} for title in titles])
    alice.add_bookmarks([{"title": "<b>", "url": url} for url in ("https://a.test/?a&b", "javascript:x()")])
    alice.add_contacts([CONTACT])
    alice.set_profile({"full_name": "Alice A."})
    alice.send(bot.conversation_id, "PASSWORD=hunter2")
    bot.send(bot.conversation_id, "Noted")
    side = alice.create_session("Side", parent_id=bot.conversation_id)
    alice.append_messages(
        side.id, [{"role": "SYSTEM", "content": "s"}, {"role": "ASSISTANT", "thinkingContent": "t"}]
    )
    alice.archive_session(alice.create_session("Empty").id)
    granted(alice, bot, "knowledge:read")
    take_out(alice, tmp_path / "out")
    return tmp_path / "out"


def everything(client):
    def without_ids(items):
        return [{name: value for name, value in item.items() if name != "id"} for item in items]

    titles = {session.id: session.title for session in client.sessions()}
    sessions = {
        each.title: (
            each.agent_name,
            titles.get(each.parent_id),
            bool(each.archived_at),
            without_ids(client.messages(each.id)),
        )
        for each in client.sessions()
    }
    return sessions, [without_ids(client.records(name)) for name in ("knowledge", "contacts", "profile")]


@pytest.mark.parametrize("zipped", [False, True])
def test_a_new_account_gets_the_same_content_back(alice, bob, folder, zipped):
    path = shutil.make_archive(folder, "zip", folder.parent, folder.name) if zipped else folder
    assert import_paths(bob, [path]).skipped == []
    assert everything(bob) == everything(alice)
    assert import_paths(bob, [path]).imported == {}


def test_the_account_that_it_came_from_gets_back_only_what_it_lost(alice, folder):
    alice.delete_contacts([alice.contacts()[0]["id"]])
    assert import_paths(alice, [folder]).imported == {"contact": 1}


def test_a_profile_that_is_already_set_is_kept(bob, folder):
    bob.set_profile({"full_name": "Bob"})
    assert "profile already" in import_paths(bob, [folder]).skipped[0].reason
    assert bob.profile()["full_name"] == "Bob"


def test_the_copies_are_for_other_programs(folder):
    assert [path.name for path in folder.parent.iterdir()] == ["out"]
    assert len(loaded(folder / "notes")) == 6
    assert [link["url"] for link in loaded(folder / "bookmarks.html")] == ["https://a.test/?a&b"]
    [card] = loaded(folder / "contacts.vcf")
    assert card.items() >= (CONTACT | {"addresses": [{"label": "", "value": "1 Elm, Oslo"}]}).items()
    assert max(map(len, (folder / "contacts.vcf").read_bytes().splitlines())) <= 75
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")]} == {0}


def test_it_is_logged_and_holds_the_logs(folder):
    access, audit = (
        [json.loads(line) for line in (folder / f"logs/{name}.jsonl").read_text().splitlines()]
        for name in ("access", "audit")
    )
    assert [row["action"] for row in access] == ["granted"]
    assert (audit[-1]["action"], audit[-1]["object_type"]) == ("READ", "takeout")


def test_it_needs_full_access_and_an_empty_folder(alice, folder, tmp_path):
    with refused("INVALID_REQUEST", match="not empty"):
        take_out(alice, folder)
    with refused("FORBIDDEN"):
        take_out(cast.person(alice.user, full_access=False, vault_key=alice.vault_key), tmp_path / "new")
    assert not (tmp_path / "new").exists()
