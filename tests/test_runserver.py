"""The usual Django way."""

import re

import httpx
import pytest

from tests.servers import Server, connected_agent

pytestmark = pytest.mark.slow


def test_runserver_asks_for_migrate_then_serves_pages_and_events(tmp_path):
    server = Server(tmp_path)
    server.command = ("runserver", "--noreload", server.env["HASHEE_PORT"])
    assert "manage.py migrate" in server.manage(*server.command, check=False).stderr
    server.manage("migrate")
    with server:
        page = httpx.get(re.search(r"http\S+/invite/\S+", server.output)[0]).raise_for_status()
        assert httpx.get(server.url + re.search(r"/static/\S+\.css", page.text)[0]).status_code == 200
        bot = connected_agent(server.account().client)
        assert next(bot.events(idle_timeout=20)).type == "relation.established"
