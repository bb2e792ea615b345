import pytest

from tests.ops.load import Load
from tests.ops.probes import Browser, eventually, get
from tests.postgres import Cluster
from tests.servers import Server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    with Cluster() as cluster, Server(folder, postgres=cluster.url, HASHEE_RATE_LIMIT="0") as server:
        yield cluster, server


def test_a_restart_or_crash_of_postgresql_breaks_no_promise(running):
    cluster, server = running
    with Load(server) as load:
        for mode in ("fast", "immediate"):
            load.await_progress()
            cluster.restart(mode)
        load.await_progress()
    load.check()


def test_all_is_503_while_it_is_down_and_nothing_fails_once_it_is_back(running):
    cluster, server = running
    account = server.account()
    browser = Browser(server.url).sign_in(account)
    assert {get(server, "/v1/me", account.token).status_code for _ in range(30)} == {200}

    cluster.stop()
    try:
        answers = [get(server, "/healthz"), get(server, "/v1/me", account.token), browser.get("/")]
        answers.append(browser.submit("/accounts/login/", login="someone", password="else"))
        assert [answer.status_code for answer in answers] == [503] * 4
        assert "text/html" in answers[2].headers["Content-Type"]
    finally:
        cluster.start()

    assert {get(server, "/v1/me", account.token).status_code for _ in range(30)} == {200}
    assert browser.username == account.username
    eventually(lambda: ", and 0 waiting" in server.manage("audit", "verify").stdout)
