"""What must hold before a node serves."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from audit.guards import require_guards
from audit.signing import require_signing_key
from core import sql

LOCK_PATIENCE_S = 10
_SCHEMA_LOCK = int.from_bytes(b"HASHEE")


def migrate() -> None:
    if needs_migrating():
        with changing_schema():
            call_command("migrate", verbosity=0)


def needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    known = executor.loader.graph
    if unknown := executor.loader.applied_migrations.keys() - known.nodes.keys():
        raise ImproperlyConfigured(
            f"This database is from a newer Hashee: it has migration {'.'.join(min(unknown))}."
        )
    return bool(executor.migration_plan(known.leaf_nodes()))


@contextmanager
def changing_schema() -> Iterator[None]:
    """One transaction for many migrations. Processes that start together take turns."""
    # SQLite's schema editor must have foreign keys switched off, which cannot be done inside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":
            sql.run("SET LOCAL lock_timeout = 0")
            # The lock is the transaction's, so it holds through PgBouncer.
            sql.run("SELECT pg_advisory_xact_lock(%s)", _SCHEMA_LOCK)
            sql.run("SET CONSTRAINTS ALL IMMEDIATE")
        yield


def require_fit_database() -> None:
    require_guards()
    require_signing_key()
    if connection.vendor == "postgresql":
        _limit_lock_waits()


def _limit_lock_waits() -> None:
    """Else one forgotten transaction would hold every thread for ever.

    It is made the role's default in this database, since PgBouncer passes on no setting of a session.
    """
    if sql.row("SHOW lock_timeout") == ("0",):
        with changing_schema():
            [(database,)] = sql.rows("SELECT current_database()")
            where = f"IN DATABASE {connection.ops.quote_name(database)}"
            sql.run(f"ALTER ROLE SESSION_USER {where} SET lock_timeout = '{LOCK_PATIENCE_S}s'")
