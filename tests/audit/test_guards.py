"""The database itself refuses to change a log."""

import re
from uuid import uuid4

import psycopg
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, transaction
from django.test import Client

from audit import guards, sealing, triggers
from audit.models import AuditLog, GrantAccessLog, Leaf
from audit.services import record
from core import sql
from core.actors import SYSTEM
from tests import guards as lifting
from tests.audit.helpers import audit, log_reads, on_postgresql, on_sqlite
from tests.servers import POSTGRES_URL, ROOT, Server, connected_agent, granted

MODELS = [GrantAccessLog, AuditLog, Leaf]
TABLES = [model._meta.db_table for model in MODELS]


@pytest.fixture(autouse=True)
def _rows(db):
    log_reads(2)
    record(SYSTEM, "CREATE", "user", uuid4())
    sealing.seal_pending()


def is_blocked(action):
    before = [list(model.objects.order_by("pk").values_list()) for model in MODELS]
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        action()
    return before == [list(model.objects.order_by("pk").values_list()) for model in MODELS]


@pytest.mark.parametrize("model", MODELS)
def test_the_orm_cannot_change_a_row(model):
    row, field = model.objects.first(), "log" if model is Leaf else "action"
    upsert = {"update_conflicts": True, "unique_fields": ["pk"], "update_fields": [field]}
    assert is_blocked(row.save)
    assert is_blocked(row.delete)
    assert is_blocked(lambda: model.objects.update(**{field: "x"}))
    assert is_blocked(lambda: model.objects.all().delete())
    assert is_blocked(lambda: model.objects.bulk_update([row], [field]))
    assert is_blocked(lambda: model.objects.bulk_create([row], **upsert))


@on_sqlite
@pytest.mark.parametrize("table", TABLES)
def test_sqlite_cannot_empty_a_table_or_replace_a_row(table):
    assert is_blocked(lambda: sql.run(f"DELETE FROM {table}"))
    assert is_blocked(lambda: sql.run(f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}"))


@on_sqlite
@pytest.mark.parametrize(("rowid", "grant_id"), [("rowid", "'other'"), ("NULL", "grant_id")])
def test_sqlite_cannot_replace_a_row_through_another_key(rowid, grant_id):
    rest = "number, agent_id, user_id, scope, action, accessed_at, metadata"
    statement = f"""
        REPLACE INTO grant_access_log (rowid, id, grant_id, {rest})
        SELECT {rowid}, 'new', {grant_id}, {rest} FROM grant_access_log LIMIT 1
    """
    assert is_blocked(lambda: sql.run(statement))


@on_postgresql
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("role", ["origin", "replica"])
def test_postgresql_refuses_even_a_superuser_in_replica_mode(table, role):
    sql.run(f"SET LOCAL session_replication_role = {role}")
    column = "log" if table == "audit_leaf" else "action"
    for statement in (f"TRUNCATE {table}", f"DELETE FROM {table}", f"UPDATE {table} SET {column} = 'x'"):
        assert is_blocked(lambda statement=statement: sql.run(statement))


@on_postgresql
@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_a_log_row_waits_for_the_disk(default, used):
    sql.run(f"SET LOCAL synchronous_commit = {default}")
    log_reads(1)
    assert sql.row("SHOW synchronous_commit") == (used,)


def test_the_migrations_leave_every_guard_in_place():
    assert guards.guard_problems() == []
    assert "grant_access_log_block_mutations" in [each.name for each in triggers.expected(connection.vendor)]


@pytest.mark.parametrize("trigger", triggers.expected(connection.vendor), ids=lambda trigger: trigger.name)
def test_a_missing_guard_is_noticed_and_can_be_put_back(trigger):
    lifting.drop(trigger)
    with pytest.raises(ImproperlyConfigured, match=f"{trigger.name} is missing.*install-guards"):
        guards.require_guards()
    assert audit("install-guards")[0] == 0
    guards.require_guards()


def test_a_guard_that_never_fires_is_noticed():
    [trigger] = [
        each for each in triggers.expected(connection.vendor) if each.name == "audit_log_block_mutations"
    ]
    lifting.drop(trigger)
    sql.run(re.sub("(BEGIN|EXECUTE)", r"WHEN (1 = 0) \1", trigger.sql))
    assert guards.guard_problems() == ["trigger audit_log_block_mutations was altered"]


@on_postgresql
@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE audit_log DISABLE TRIGGER audit_log_block_mutations",
        "ALTER TABLE audit_log ENABLE TRIGGER audit_log_block_mutations",
        "ALTER TABLE audit_log DISABLE TRIGGER audit_log_queue",
        "CREATE OR REPLACE FUNCTION block_mutations() RETURNS trigger "
        "LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
    ],
)
def test_a_weakened_guard_is_noticed(statement):
    sql.run(statement)
    assert len(guards.guard_problems()) == 1


def test_no_data_leaves_when_its_row_cannot_be_written(alice, bot, grant):
    path = f"/v1/agents/{bot.id}/grants/{grant.id}/data?user_id={alice.id}&scope=knowledge:read"
    client = Client(raise_request_exception=False, headers={"Authorization": f"Bearer {bot.made.token}"})
    assert client.get(path).json()["data"]["items"]
    sql.run("DROP TABLE audit_queue")
    answer = client.get(path)
    assert answer.status_code >= 500
    assert answer.json()["data"] is None


@pytest.mark.slow
def test_the_server_does_not_start_without_a_guard_or_with_another_key(tmp_path):
    with Server(tmp_path) as server:
        server.stop()
        server.env["HASHEE_SIGNING_KEY"] = "ab" * 32
        with pytest.raises(RuntimeError, match="this server's key is"):
            server.start()
        del server.env["HASHEE_SIGNING_KEY"]
        drop = "from tests.guards import *; drop(triggers.expected(connection.vendor)[-1])"
        server.manage("shell", "-c", drop)
        with pytest.raises(RuntimeError, match="does not protect the logs"):
            server.start()


@on_postgresql
@pytest.mark.slow
def test_the_documented_role_serves_but_cannot_touch_the_logs(tmp_path):
    role = f"hashee_{uuid4().hex}"
    [script] = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/auditing.md").read_text(), re.DOTALL)
    server = Server(tmp_path)
    owner_url = server.env["DATABASE_URL"]
    server.manage("migrate")
    with psycopg.connect(owner_url) as owner:
        owner.execute(script.replace("hashee_server", role))
    server.env["DATABASE_URL"] = re.sub("//[^@]*@", f"//{role}:choose%20one@", owner_url)
    try:
        with server, psycopg.connect(server.env["DATABASE_URL"], autocommit=True) as limited:
            person = server.account().client
            agent = connected_agent(person)
            made = granted(person, agent, "profile:read")
            assert agent.read_user_data(user_id=person.id, grant_id=made.id, scope="profile:read")
            server.manage("audit", "checkpoint")
            server.manage("audit", "verify")
            for table in TABLES:
                for attempt in (
                    f"DELETE FROM {table}",
                    f"TRUNCATE {table}",
                    f"DROP TABLE {table}",
                    f"ALTER TABLE {table} DISABLE TRIGGER USER",
                    f"DROP TRIGGER {table}_block_mutations ON {table}",
                    "DROP FUNCTION block_mutations CASCADE",
                ):
                    with pytest.raises(psycopg.errors.InsufficientPrivilege):
                        limited.execute(attempt)
    finally:
        with psycopg.connect(POSTGRES_URL) as cluster:
            cluster.execute(f"DROP ROLE {role}")
