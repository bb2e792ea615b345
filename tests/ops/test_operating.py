import json
import logging
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import time_machine
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.load import memory_mib
from core import logs, ratelimit
from hashee import startup
from hashee_sdk import HasheeError
from tests.ops.probes import Browser, eventually, get
from tests.servers import ROOT, Server

SECRET = "5ec2e7" + "ab" * 29


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    settings = {"HASHEE_METRICS_TOKEN": "for prometheus", "HASHEE_LOG_LEVEL": "info"}
    with Server(tmp_path_factory.mktemp("watched"), **settings) as running:
        yield running


def samples(server):
    text = get(server, "/metrics", "for prometheus").text
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def total(server, name, **labels):
    return sum(
        each.value for each in samples(server) if each.name == name and each.labels.items() >= labels.items()
    )


def test_metrics_need_their_token(watched, db, client):
    assert [get(watched, "/metrics", token).status_code for token in (None, "wrong")] == [401, 401]
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_metrics_add_up_over_workers(watched):
    token = watched.account().token
    for _ in range(40):
        get(watched, "/v1/me", token)
    counted = {total(watched, "hashee_request_seconds_count", route="v1/me", status="200") for _ in range(8)}
    assert counted == {40}
    assert total(watched, "hashee_log_rows_unsealed") + total(watched, "hashee_log_rows_sealed") >= 3
    with httpx.stream("GET", f"{watched.url}/v1/events", headers={"Authorization": f"Bearer {token}"}):
        eventually(lambda: total(watched, "hashee_event_streams") == 1)
    eventually(lambda: total(watched, "hashee_event_streams") == 0)


def test_neither_metrics_nor_logs_hold_what_a_caller_sent(watched):
    for path in ("/share/", "/v1/share/", "/invite/", "/reset/", "/", "/accounts/login/?next=/share/"):
        answer = get(watched, path + SECRET, f"hsu_{SECRET}")
    httpx.request(SECRET, f"{watched.url}/healthz")
    assert SECRET[:12] not in str(samples(watched)) + watched.output

    lines = [json.loads(line) for line in watched.output.splitlines() if line.startswith("{")]
    [line] = [line for line in lines if line.get("request_id") == answer.headers["X-Request-Id"]]
    assert line.items() >= {"route": "accounts/login/", "method": "GET", "status": 200}.items()


def test_the_printed_link_makes_the_first_admin(watched):
    browser, password = Browser(watched.url), "a wholly different phrase"
    link = re.search(r"http://\S+/invite/\w+", watched.output)[0]
    assert browser.submit(link, username="root", password1=password, password2=password).url.path == "/"
    assert browser.get("/admin/").status_code == 200


def test_an_errors_text_is_logged_only_if_it_cannot_quote_content():
    def logged(error):
        record = logging.makeLogRecord(
            {"msg": f"at /reset/{SECRET[:20]}", "exc_info": (type(error), error, None)}
        )
        return logs.JsonFormatter().format(record)

    assert "my diary" not in logged(ValueError("my diary"))
    assert "No space left" in (text := logged(OSError(f"No space left {SECRET}")))
    assert SECRET[:12] not in text


def test_the_deployment_check_is_clean_with_https(tmp_path):
    server = Server(tmp_path, postgres="", HASHEE_BASE_URL="https://hashee.example.org")
    assert "no issues" in server.manage("check", "--deploy", "--fail-level", "WARNING").stdout


def test_commands_that_start_together_migrate_once(tmp_path):
    server = Server(tmp_path, postgres="")
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: server.manage("invite").stdout, range(3)))) == 3


def test_an_older_server_refuses_a_newer_database(db):
    MigrationRecorder(connection).record_applied("vault", "0099_later")
    with pytest.raises(ImproperlyConfigured, match="newer Hashee"):
        startup.migrate()


def test_every_setting_is_in_the_manual():
    source = "".join(file.read_text() for file in Path(ROOT, "hashee").glob("*.py"))
    read = set(re.findall(r'(?:env\.\w+|number|secret)\(\s*"([A-Z_]+)"', source))
    manual = (ROOT / "docs/operating.md").read_text()
    assert "HASHEE_PORT" in read
    assert {name for name in read if f"`{name}`" not in manual} == set()


@pytest.mark.parametrize(
    ("proxies", "forwarded", "peer", "caller"),
    [
        (0, "198.51.100.1", "192.0.2.1", "192.0.2.1"),
        (1, "198.51.100.1, 192.0.2.1", "127.0.0.1", "192.0.2.1"),
        (2, "198.51.100.1, 192.0.2.1, 10.0.0.1", "127.0.0.1", "192.0.2.1"),
        (1, "", "192.0.2.1", "192.0.2.1"),
        (1, "2001:db8:1:2:3:4:5:6", "::1", "2001:db8:1:2::"),
        (0, "", "::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_a_callers_address_is_what_our_own_proxy_saw(rf, settings, proxies, forwarded, peer, caller):
    settings.HASHEE_PROXIES = proxies
    assert ratelimit.client_address(rf.get("/", HTTP_X_FORWARDED_FOR=forwarded, REMOTE_ADDR=peer)) == caller


def test_workers_share_one_allowance_of_api_requests(alice, bob, rf, settings, monkeypatch):
    settings.HASHEE_RATE_LIMIT = 150

    def allowed(person, worker):
        monkeypatch.setattr(ratelimit, "_current", worker)
        try:
            ratelimit.spend(rf.get("/"), person.actor)
        except HasheeError as error:
            return error.retry_after
        return "yes"

    with time_machine.travel(60 * 30_000_000 + 20, tick=False):
        workers = [ratelimit._Minute(30_000_000) for _ in range(4)]
        answers = [allowed(alice, workers[turn % 4]) for turn in range(200)]
        assert (answers.count("yes"), answers[-1], allowed(bob, workers[0])) == (150, 40, "yes")
    with time_machine.travel(60 * 30_000_001):
        assert allowed(alice, workers[0]) == "yes"


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_unfinished_uploads_from_strangers_take_little_memory(watched):
    before, _ = memory_mib(watched.process)
    with ExitStack() as uploads:
        for _ in range(6):
            upload = uploads.enter_context(
                socket.create_connection(("127.0.0.1", watched.env["HASHEE_PORT"]))
            )
            upload.sendall(b"POST /v1/wraps HTTP/1.1\r\nHost: localhost\r\nContent-Length: 40000001\r\n\r\n")
            upload.sendall(bytes(40_000_000))
        assert memory_mib(watched.process)[0] - before < 80
