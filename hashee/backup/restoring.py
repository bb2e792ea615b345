"""Restoring is one transaction, so that a crash cannot leave a database whose old access still works."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import orjson
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor

from audit import sealing
from audit.services import record
from core import sql
from core.actors import SYSTEM
from hashee import startup
from hashee.backup import aftermath, keys, tables
from hashee.backup.saving import FORMAT
from hashee_sdk.errors import HasheeError

_FILLED_BY_MIGRATE = {"auth_group", "auth_group_permissions", "auth_permission", "django_content_type"}


def restore(file: Path, *, keep_access: bool, new_keys: bool) -> dict[str, Any]:
    """Give back the backup's manifest."""
    with _opened(file) as (archive, manifest), startup.changing_schema():
        migrations = [(app, name) for app, name in manifest["migrations"]]
        _require_empty(migrations)
        old_keys = keys.to_install(manifest["key_fingerprints"], manifest["keys"], accept_new=new_keys)
        _load(archive, manifest["tables"], migrations)
        call_command("migrate", verbosity=0)
        for key, value in old_keys.items():
            keys.install(key, value)
        sealing.start_epoch()
        record(
            SYSTEM, "CREATE", "restore", manifest["id"], made_at=manifest["made_at"], kept_access=keep_access
        )
        aftermath.renumber_events()
        if not keep_access:
            aftermath.end_all_access()
        sealing.seal_pending()
    return manifest


@contextmanager
def _opened(file: Path) -> Iterator[tuple[ZipFile, dict[str, Any]]]:
    try:
        with ZipFile(file) as archive:
            manifest = orjson.loads(archive.read("manifest.json"))
            if manifest["format"] != FORMAT:
                raise HasheeError("CONFLICT", f"{file} is in a format that this Hashee does not know.")
            yield archive, manifest
    except (BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, NotImplementedError):
        raise HasheeError(
            "INVALID_REQUEST", f"{file} is damaged, or is no Hashee backup. Nothing was restored."
        ) from None
    except (DataError, IntegrityError) as error:
        problem = str(error).partition("\n")[0]
        raise HasheeError(
            "CONFLICT", f"The database refused a row: {problem}. Nothing was restored."
        ) from None


def _require_empty(migrations: tables.Migrations) -> None:
    applied = tables.applied_migrations()
    ours = {table.name: table for table in tables.tables_at(applied)}
    strangers = set(connection.introspection.table_names()) - ours.keys() - {"django_migrations"}
    used = (table for name, table in ours.items() if name not in _FILLED_BY_MIGRATE and not table.is_empty())
    if strangers or any(used) or not set(applied) <= set(migrations):
        raise HasheeError(
            "CONFLICT",
            "This database is not empty, and a restore never overwrites one. "
            "Point HASHEE_DATA_DIR at a new folder, or DATABASE_URL at a new database.",
        )


def _load(archive: ZipFile, columns: dict[str, list[str]], migrations: tables.Migrations) -> None:
    """Build the schema that the backup was made under, and fill it."""
    wanted = tables.tables_at(migrations)
    if columns != {table.name: table.columns for table in wanted}:
        raise HasheeError("CONFLICT", "The tables in this backup are not those that its migrations make.")
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    order = dict.fromkeys(node for target in migrations for node in graph.forwards_plan(target))
    plan = [(graph.nodes[node], False) for node in order if node not in executor.loader.applied_migrations]
    executor.migrate(migrations, plan=plan)
    if connection.vendor == "postgresql":
        sql.run("SET CONSTRAINTS ALL DEFERRED")
    for table in wanted:
        member: Any = archive.open(f"tables/{table.name}.jsonl")
        with BufferedReader(member, 2**20) as lines:
            table.replace_rows(lines)
    connection.check_constraints()
    if connection.vendor == "postgresql":
        sql.run("SET CONSTRAINTS ALL IMMEDIATE")  # A table with checks still pending cannot be altered.
    for statement in connection.ops.sequence_reset_sql(no_style(), [table.model for table in wanted]):
        sql.run(statement)
