"""Checks that the database still protects the logs. SQLite drops a table's triggers when it is rebuilt."""

import logging

from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from audit import triggers
from core import sql

logger = logging.getLogger(__name__)

_SQLITE = "SELECT name, sql, 'A' FROM sqlite_master WHERE type = 'trigger'"
_POSTGRESQL = """
    SELECT tgname, pg_get_triggerdef(oid, true), tgenabled FROM pg_trigger
    WHERE NOT tgisinternal AND pg_table_is_visible(tgrelid)
"""
_FUNCTION_BODY = "SELECT prosrc FROM pg_proc WHERE oid = to_regproc(%s)"


def guard_problems() -> list[str]:
    on_postgresql = connection.vendor == "postgresql"
    found = {name: rest for name, *rest in sql.rows(_POSTGRESQL if on_postgresql else _SQLITE)}
    problems = []
    for trigger in triggers.expected(connection.vendor):
        definition, enabled = found.get(trigger.name, (None, None))
        if definition is None:
            problems.append(f"trigger {trigger.name} is missing")
        elif definition != trigger.sql:
            problems.append(f"trigger {trigger.name} was altered")
        elif enabled not in (("A",) if trigger.always else ("A", "O")):
            problems.append(f"trigger {trigger.name} is not always enabled")
    for name, body in triggers.FUNCTIONS.items() if on_postgresql else ():
        if sql.row(_FUNCTION_BODY, name) != (body,):
            problems.append(f"function {name} is missing or was altered")
    return problems


def require_guards() -> None:
    if problems := guard_problems():
        raise ImproperlyConfigured(
            f"The database does not protect the logs: {'; '.join(problems)}. Check the logs with "
            "`hashee-server audit verify`, then run `hashee-server audit install-guards` as their owner."
        )
    # The trigger overrides synchronous_commit, but no session can override this.
    if connection.vendor == "postgresql" and sql.row("SHOW fsync") == ("off",):
        logger.warning("PostgreSQL runs with fsync=off: a power cut can lose log rows.")
