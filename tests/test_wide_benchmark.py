"""`benchmarks.wide` runs, and leaves nothing out."""

import json

import pytest

from benchmarks import seeding
from benchmarks.wide import all_jobs
from benchmarks.wide.account import fill
from hashee_sdk import AgentClient, UserClient, cli
from tests.routes import table
from tests.servers import Server

# Parts of calls that are timed, and ways of running or ending a client.
PARTS = {"channel", "records", "seal_record", "delete_records", "sealed_sessions"}
LIFE_CYCLE = {"add_event_handler", "run", "stop", "close"}
# Only an import of transcripts, or with --prune, calls these; `benchmarks.importing` times it.
OF_IMPORTS = {f"POST v1/import/{name}" for name in ("folder-notes", "outlines", "sessions", "side-tasks")}


@pytest.mark.timeout(300)
def test_it_times_every_call_command_and_route(tmp_path):
    with Server(tmp_path, HASHEE_LOG_LEVEL="INFO", **seeding.SETTINGS) as server:
        names = []
        for job in all_jobs(fill(server, 0.001)):
            job.median_ms(rounds=0)
            names.append(job.name)

    for client in (UserClient, AgentClient):
        methods = {name for name in dir(client) if name[0] != "_" and callable(getattr(client, name))}
        timed = {name.split(".")[1].split(",")[0] for name in names if name.startswith(client.__name__)}
        assert methods - PARTS - LIFE_CYCLE == timed
    assert cli.app.commands.keys() <= {name.split()[1] for name in names if name.startswith("hashee ")}
    records = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    reached = {f"{each['method']} {each['route']}" for each in records if each.get("status", 400) < 400}
    routes = {f"{method} {route}" for route, methods in table.API.items() for method in methods}
    assert routes.union(table.PAGES, (f"GET {section}" for section in table.ADMIN)) - reached == OF_IMPORTS
