"""Two nodes that share nothing but PostgreSQL, through PgBouncer, behind nginx with TLS."""

import json
import re
import secrets
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from tests.ops.load import SCOPE, Load
from tests.ops.postgresql import proxies
from tests.ops.probes import Browser, eventually, query
from tests.servers import (
    POSTGRES_URL,
    Server,
    connected_agent,
    drop_database,
    free_port,
    granted,
    new_database,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("site"), free_port()
    proxies.program("nginx")
    with ExitStack() as stack:
        database = new_database(POSTGRES_URL)
        stack.callback(drop_database, POSTGRES_URL, database)
        settings = {
            "DATABASE_URL": stack.enter_context(proxies.pgbouncer(database)),
            "HASHEE_BASE_URL": f"https://localhost:{port}",
            "HASHEE_SECRET_KEY": secrets.token_hex(32),
            "HASHEE_SIGNING_KEY": secrets.token_hex(32),
            "HASHEE_PROXIES": "1",
            "HASHEE_WORKERS": "1",
            "HASHEE_RATE_LIMIT": "0",
            "HASHEE_LOG_LEVEL": "info",
        }
        nodes = [Server(folder / name, **settings) for name in "ab"]
        with ThreadPoolExecutor() as pool:  # Together, on an empty database.
            list(pool.map(stack.enter_context, nodes))
        plain_port = stack.enter_context(proxies.nginx(folder, port, nodes))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv(
            "SSL_CERT_FILE", str(folder / "fullchain.pem")
        )
        url = settings["HASHEE_BASE_URL"]
        front = SimpleNamespace(**vars(nodes[0]), manage=nodes[0].manage)
        front.url = url
        front.account = lambda: Server.account(front)
        yield SimpleNamespace(
            url=url,
            nodes=nodes,
            front=front,
            folder=folder,
            settings=settings,
            port=port,
            plain_port=plain_port,
        )


def at(node, client):
    """The same caller, at one node, as if through the proxy."""
    headers = {"Authorization": client.api.http.headers["Authorization"], "X-Forwarded-Proto": "https"}
    return httpx.Client(base_url=node.url, headers=headers, verify=False, timeout=30)


def test_nodes_that_start_together_make_one_log_and_one_first_admin_link(site):
    links = [re.search(r"https://\S+/invite/\w+", node.output)[0] for node in site.nodes]
    assert sorted(httpx.get(link).status_code for link in links) == [200, 404]
    assert query(site.front, "SELECT COUNT(*) FROM audit_epoch") == [(1,)]
    assert [list(node.data_dir.iterdir()) for node in site.nodes] == [[], []]


def test_a_node_with_another_signing_key_refuses_to_start(site, tmp_path):
    stranger = Server(tmp_path, **site.settings | {"HASHEE_SIGNING_KEY": secrets.token_hex(32)})
    with pytest.raises(RuntimeError, match="this server's key is"):
        stranger.start()


def test_a_revoke_on_one_node_holds_at_once_on_the_other_and_its_event_crosses(site):
    person = site.front.account().client
    agent = connected_agent(person)
    for revoking, reading in (site.nodes, site.nodes[::-1]):
        grant, there = granted(person, agent, SCOPE), at(reading, agent)
        path = f"/v1/agents/{agent.id}/grants/{grant.id}/data?user_id={person.id}&scope={SCOPE}"
        assert there.get(path).status_code == 200
        with there.stream("GET", "/v1/events") as stream:
            assert at(revoking, person).delete(f"/v1/grants/{grant.id}").status_code == 200
            assert there.get(path).json()["code"] == "GRANT_REVOKED"
            assert any("grant.revoked" in line and grant.id in line for line in stream.iter_lines())


def test_housekeeping_acts_once(site):
    person = site.front.account().client
    agent = connected_agent(person)
    grants = [granted(person, agent, SCOPE).id for _ in range(8)]
    query(site.front, f"UPDATE grants_grantscope SET ends_at = now() WHERE grant_id IN {tuple(grants)}")

    eventually(lambda: len(person.access_log(action="expired")) >= len(grants))

    told = [
        event.payload["grant_id"] for event in agent.events(idle_timeout=2) if event.type == "grant.expired"
    ]
    assert (
        sorted(told)
        == sorted(str(row.grant_id) for row in person.access_log(action="expired"))
        == sorted(grants)
    )


def test_a_login_and_the_limit_on_guesses_hold_on_both_nodes(site):
    account = site.front.account()
    browser = Browser(site.url).sign_in(account)
    assert {browser.username for _ in range(4)} == {account.username}
    guesser = Browser(site.url)
    answers = [
        guesser.submit("/accounts/login/", login=account.username, password="no").text for _ in range(6)
    ]
    assert ["Too many failed" in answer for answer in answers] == [False] * 5 + [True]
    lines = map(json.loads, (site.folder / "hashee.log").read_text().splitlines()[-5:])
    assert len({line["node"] for line in lines}) == 2


def test_a_backup_works_through_pgbouncer(site, tmp_path):
    assert "does not hold HASHEE_SIGNING_KEY" in site.front.manage("backup", tmp_path / "backup").stdout


def test_losing_a_node_loses_nothing(site):
    with Load(site.front) as load:
        load.await_progress()
        site.nodes[1].kill()
        load.await_progress()
        site.nodes[1].start()
    load.check()


def test_no_log_holds_a_link_even_when_requests_go_wrong(site):
    account = site.front.account()
    share = account.client.share(account.client.create_session("Plans").id).token
    invitation = site.front.manage("invite").stdout.strip()[-64:]
    reset = site.front.manage("reset_password", account.username).stdout.strip()[-64:]
    paths = [f"/share/{share}", f"/v1/share/{share}", f"/invite/{invitation}", f"/reset/{reset}"]
    paths += [f"/accounts/login/?next=/share/{share}", f"//Share/{share}", f"/{share}", f"/static/{share}"]

    def visit():
        browser = Browser(site.url, headers={"Referer": f"{site.url}/invite/{invitation}"})
        return [browser.get(site.url + path).status_code for path in paths]

    assert visit()[2:4] == [200, 200]
    assert httpx.get(f"http://127.0.0.1:{site.plain_port}{paths[0]}").status_code == 308
    assert httpx.get(f"http://127.0.0.1:{site.port}{paths[0]}").status_code == 400
    with ssl.create_default_context().wrap_socket(socket.socket(), server_hostname="localhost") as raw:
        raw.connect(("127.0.0.1", site.port))
        raw.sendall(f"GET {paths[0]} x y HTTP/1.1\r\n\r\n".encode())
        assert b" 400 " in raw.recv(100)
    for node in site.nodes:
        node.stop()
    assert set(visit()) == {502}

    logs = {file.name: file.read_text() for file in site.folder.glob("*.log")}
    assert '"area":"/invite"' in logs["hashee.log"]
    everything = "".join([*logs.values(), *(node.output for node in site.nodes)])
    assert [secret for secret in (share, invitation, reset) if secret[:24] in everything] == []
