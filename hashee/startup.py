"""What must hold before a node serves."""

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from audit.guards import require_guards
from audit.signing import require_signing_key

_MIGRATION_LOCK = 0x4841_5348_4545  # "HASHEE"


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if connection.vendor != "postgresql":
        call_command("migrate", verbosity=0)
        return
    # Nodes that start together take turns. The lock is the transaction's, so it holds through PgBouncer.
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        call_command("migrate", verbosity=0)


def require_fit_database() -> None:
    require_guards()
    require_signing_key()
