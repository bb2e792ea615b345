"""What a database's owner can do to the append-only guards. The product has no such switch."""

from contextlib import contextmanager

from django.db import connection

from audit import triggers


def drop(trigger):
    table = f" ON {trigger.table}" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TRIGGER IF EXISTS {trigger.name}{table}")


@contextmanager
def lifted():
    for trigger in triggers.expected(connection.vendor):
        drop(trigger)
    try:
        yield
    finally:
        triggers.install(connection)
