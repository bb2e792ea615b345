"""`hashee verify` against a server that cheats, and the person's page."""

import json
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest
from click.testing import CliRunner

from audit import sealing
from audit.models import AuditLog, GrantAccessLog, Queued
from hashee_sdk import config
from hashee_sdk.cli import verify as command
from hashee_sdk.transparency.verifier import verify_log
from tests.audit.helpers import audit, csv_rows, log_reads, read, rebuild_tree, row_of
from tests.cast import refused
from tests.guards import lifted


@pytest.fixture
def verify(alice, monkeypatch):
    monkeypatch.setattr(command, "person", lambda: alice)

    def run(*arguments):
        result = CliRunner().invoke(command.verify, arguments, catch_exceptions=False)
        return result.exit_code, result.output

    return run


def failure(verify):
    status, output = verify()
    assert status == 1, output
    return output


class Lying:
    """The real API, with one route's answers rewritten."""

    def __init__(self, api, path, rewrite):
        self.api, self.path, self.rewrite = api, path, rewrite

    def call(self, method, path, **options):
        answer = self.api.call(method, path, **options)
        return self.rewrite(answer) if path == self.path else answer


def test_an_honest_log_verifies_again_and_again(alice, bot, grant, verify):
    assert "no earlier check" in verify()[1]
    read(bot, alice, grant)
    log_reads(5)
    status, output = verify()
    assert (status, "New rows: 1." in output) == (0, True)
    mine = (
        GrantAccessLog.objects.filter(user_id=alice.id).count()
        + AuditLog.objects.filter(user_id=alice.id).count()
    )
    assert json.loads(verify("--json")[1])["rows"] == mine


def test_a_later_check_proves_only_the_new_rows(alice, bot, grant):
    seen, asked = verify_log(alice.api, None).seen, []
    read(bot, alice, grant)
    api = Lying(alice.api, "/v1/log/proofs", lambda answer: asked.extend(answer["proofs"]) or {"proofs": []})
    problems = verify_log(api, seen).problems
    assert [f"Row {each['id']} is not in the signed tree." for each in asked] == problems
    assert len(asked) == 1


def test_a_changed_row_fails_even_the_first_check(grant, verify):
    row = row_of(grant, 2)
    with lifted():
        GrantAccessLog.objects.filter(pk=row.pk).update(item_count=0)
    assert f"Row {row.id} is not in the signed tree" in failure(verify)


def test_a_gap_fails_even_the_first_check(grant, verify):
    with lifted():
        row_of(grant, 2).delete()
        rebuild_tree(sign=True)
    assert f"grant {grant.id} break off at number 2" in failure(verify)


def test_a_row_cannot_stay_unsealed(alice, bot, grant, verify):
    read(bot, alice, grant)
    Queued.objects.all().delete()
    assert f"Row {row_of(grant, 5).id} is not in the signed tree" in failure(verify)


def test_a_row_that_is_withheld_later_is_named_every_time(grant, verify):
    verify()
    row_id = row_of(grant, 4).id
    with lifted():
        row_of(grant, 4).delete()
    assert f"Row {row_id} is gone" in failure(verify)
    assert f"Row {row_id} is gone" in failure(verify)
    assert len(list(config.config_dir().rglob("failed-*.json"))) == 1


def test_rewriting_someone_elses_row_with_the_real_key_shows(grant, verify):
    other = log_reads(1)
    verify()
    with lifted():
        GrantAccessLog.objects.filter(grant_id=other).update(item_count=0)
        rebuild_tree(sign=True)
    assert "are not the ones that were signed last time" in failure(verify)


def test_another_key_shows(grant, verify, settings):
    verify()
    settings.HASHEE_SIGNING_KEY = "ab" * 32
    audit("new-epoch")
    assert "another key" in failure(verify)


def test_a_restore_that_lost_rows_fails_until_the_person_starts_over(grant, verify):
    verify()
    with lifted():
        row_of(grant, 4).delete()
        rebuild_tree(sign=True)
    sealing.start_epoch()
    assert "as after a restore" in failure(verify)
    assert [verify("--start-over")[0], verify()[0]] == [0, 0]
    assert len(list(config.config_dir().rglob("set-aside-*.json"))) == 1


def test_a_restore_after_the_last_check_is_mentioned(grant, verify):
    verify()
    sealing.start_epoch()
    status, output = verify()
    assert (status, "may be lost" in output) == (0, True)


def test_a_row_that_commits_while_paging_is_no_gap(alice, grant):
    def without_second(page):
        return page | {"rows": [row for row in page["rows"] if row["number"] != 2]}

    assert verify_log(Lying(alice.api, "/v1/log", without_second), None).problems == []


@pytest.mark.parametrize(
    ("path", "rewrite"),
    [
        ("/v1/log", lambda page: None),
        ("/v1/log", lambda page: page | {"next_cursor": str(UUID(int=1))}),
        ("/v1/log", lambda page: page | {"rows": [page["rows"][0] | {"id": "\x1b[2J"}]}),
        (
            "/v1/log/proofs",
            lambda answer: {"proofs": [each | {"position": "0"} for each in answer["proofs"]]},
        ),
        ("/v1/log/checkpoint", lambda answer: answer | {"checkpoint": f"x{answer['checkpoint']}"}),
    ],
)
def test_nonsense_from_the_server_is_a_failure(alice, grant, path, rewrite):
    with refused("VERIFICATION_FAILED"):
        verify_log(Lying(alice.api, path, rewrite), None)


def test_the_page_shows_what_is_sealed(alice, bot, grant, browser_of):
    read(bot, alice, grant)
    answer = browser_of(alice).get("/log/")
    assert [row["position"] is None for row in answer.context["page"].rows] == [
        True,
        False,
        False,
        False,
        False,
    ]
    assert (answer.text.count("Not sealed yet"), answer.text.count("Read 1 item")) == (1, 3)
    assert "Connected to an agent" in browser_of(alice).get("/log/activity/").text


def test_the_page_and_its_csv_have_only_the_persons_rows(alice, bob, bot, grant, browser_of):
    for query in ("", f"grant={grant.id}", f"agent={bot.id}", f"person={alice.id}&user_id={alice.id}"):
        assert browser_of(bob).get(f"/log/?{query}").context["page"].rows == []
        assert csv_rows(browser_of(bob).get(f"/log/?{query}&export=csv")) == []
    rows = csv_rows(browser_of(alice).get("/log/?action=read&export=csv"))
    assert [(row["number"], row["agent"]) for row in rows] == [("3", "DemoBot"), ("2", "DemoBot")]
    assert (
        AuditLog.objects.get(object_type="log.export", user_id=alice.id).metadata["filters"]["action"]
        == "read"
    )


def test_dates_include_both_days_whole(alice, browser_of):
    midnight, tick = datetime(2030, 5, 8, tzinfo=UTC), timedelta(microseconds=1)
    times = [midnight - tick, midnight, midnight + timedelta(days=1) - tick, midnight + timedelta(days=1)]
    for at in times:
        log_reads(1, user_id=UUID(alice.id), at=at)

    def shown(query):
        return [row["time"] for row in browser_of(alice).get(f"/log/?{query}").context["page"].rows][::-1]

    assert shown("since=2030-05-08&until=2030-05-08") == times[1:3]
    assert shown("since=0001-01-01&until=9999-12-31") == times


def test_older_pages_keep_the_filter(alice, browser_of):
    grant_id = log_reads(60, user_id=UUID(alice.id))
    log_reads(1, user_id=UUID(alice.id))
    first = browser_of(alice).get(f"/log/?grant={grant_id}")
    older = f"?grant={grant_id}&after={first.context['page'].next}"
    assert older.replace("&", "&amp;") in first.text
    rows = first.context["page"].rows + browser_of(alice).get(f"/log/{older}").context["page"].rows
    assert [row["number"] for row in rows] == list(range(60, 0, -1))


@pytest.mark.parametrize("query", ["grant=x", "since=soon&export=csv", "scope=%00", "after=1", "export=xls"])
def test_a_wrong_filter_is_refused_rather_than_ignored(alice, grant, browser_of, query):
    answer = browser_of(alice).get(f"/log/?{query}")
    assert (answer.status_code, "Read 1 item" in answer.text) == (400, False)


def test_shares_views_and_exports_lead_to_their_conversation(alice, bob, browser_of):
    session = alice.create_session("Fix the build")
    alice.append_messages(session.id, [{"role": "USER", "content": "Why is CI red?"}])
    token = alice.share(session.id).token
    bob.api.call("GET", f"/v1/share/{token}")
    alice.export_markdown(session.id)
    answer = browser_of(alice).get("/log/activity/")
    assert [
        (row["actor"], row["happening"], str(row["session_id"])) for row in answer.context["page"].rows[:3]
    ] == [
        ("alice", "Exported a conversation", session.id),
        ("bob", "Viewed a shared conversation", session.id),
        ("alice", "Made a share link", session.id),
    ]
    assert token not in answer.text
