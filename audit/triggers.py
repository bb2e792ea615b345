"""The SQL that makes the logs append-only, and queues each new row for sealing."""

from dataclasses import dataclass

from django.db.backends.base.base import BaseDatabaseWrapper

LOGS = ("grant_access_log", "audit_log")
# With each table, the ways in which a new row can collide with an old one.
_GUARDED = {
    "grant_access_log": ["id = NEW.id", "grant_id = NEW.grant_id AND number = NEW.number"],
    "audit_log": ["id = NEW.id"],
    "audit_leaf": ["position = NEW.position", "row_id = NEW.row_id"],
}

FUNCTIONS = {
    "block_mutations": """
        BEGIN
            RAISE EXCEPTION '% is append-only', TG_TABLE_NAME
                USING ERRCODE = 'integrity_constraint_violation';
        END
    """,
    "queue_for_sealing": """
        BEGIN
            -- Data leaves once this commit returns, so it must reach the disk whatever the default is.
            IF current_setting('synchronous_commit') = 'off' THEN
                PERFORM set_config('synchronous_commit', 'on', true);
            END IF;
            INSERT INTO audit_queue (log, row_id) VALUES (TG_TABLE_NAME, NEW.id);
            RETURN NULL;
        END
    """,
}
"""The bodies of PostgreSQL's trigger functions."""


@dataclass(frozen=True, slots=True)
class Trigger:
    table: str
    job: str
    when: str
    action: str
    always: bool = False
    """Fires in PostgreSQL's replica mode too."""

    @property
    def name(self) -> str:
        return f"{self.table}_{self.job}"

    @property
    def sql(self) -> str:
        """Spelt as the database reports it, so that the two can be compared."""
        return f"CREATE TRIGGER {self.name} {self.when} ON {self.table} {self.action}"


def expected(vendor: str) -> list[Trigger]:
    return _for_sqlite() if vendor == "sqlite" else _for_postgresql()


def install(connection: BaseDatabaseWrapper) -> None:
    """Put every trigger in place, replacing any of the same name."""
    on_postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        for name, body in FUNCTIONS.items() if on_postgresql else ():
            cursor.execute(
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $${body}$$"
            )
        for trigger in expected(connection.vendor):
            table = f" ON {trigger.table}" if on_postgresql else ""
            cursor.execute(f"DROP TRIGGER IF EXISTS {trigger.name}{table}")
            cursor.execute(trigger.sql)
            if trigger.always:
                cursor.execute(f"ALTER TABLE {trigger.table} ENABLE ALWAYS TRIGGER {trigger.name}")


def _for_postgresql() -> list[Trigger]:
    block, queue = "EXECUTE FUNCTION block_mutations()", "EXECUTE FUNCTION queue_for_sealing()"
    triggers = [Trigger(log, "queue", "AFTER INSERT", f"FOR EACH ROW {queue}") for log in LOGS]
    for table in _GUARDED:
        triggers += [
            Trigger(
                table, "block_mutations", "BEFORE DELETE OR UPDATE", f"FOR EACH ROW {block}", always=True
            ),
            Trigger(table, "block_truncate", "BEFORE TRUNCATE", f"FOR EACH STATEMENT {block}", always=True),
        ]
    return triggers


def _for_sqlite() -> list[Trigger]:
    queue = "BEGIN INSERT INTO audit_queue (log, row_id) VALUES ('{}', NEW.id); END"
    triggers = [Trigger(log, "queue", "AFTER INSERT", queue.format(log)) for log in LOGS]
    for table, collisions in _GUARDED.items():
        block = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
        # INSERT OR REPLACE removes the row that it collides with, and fires no delete trigger.
        collides = " OR ".join(
            f"EXISTS (SELECT 1 FROM {table} WHERE {test})"  # noqa: S608
            for test in ("rowid = NEW.rowid", *collisions)
        )
        triggers += [
            Trigger(table, "block_mutations", "BEFORE UPDATE", block),
            Trigger(table, "block_deletes", "BEFORE DELETE", block),
            Trigger(table, "block_replaces", "BEFORE INSERT", f"WHEN {collides} {block}"),
        ]
    return triggers
