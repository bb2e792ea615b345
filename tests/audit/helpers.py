import csv
import io
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from audit import rows, signing, tallies
from audit.models import Epoch, GrantAccessLog, Leaf, Tally
from audit.services import access_row
from core import sql
from hashee_sdk.transparency import leaves
from hashee_sdk.transparency.checkpoints import Checkpoint
from hashee_sdk.transparency.merkle import Frontier

on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")


def read(agent, owner, grant, scope="knowledge:read"):
    return agent.read_user_data(user_id=owner.id, grant_id=grant.id, scope=scope)


def log_reads(count, *, first=1, **fields):
    """Rows of a grant that does not exist, as if it had been deleted since. Returns its id."""
    row = {"grant_id": uuid4(), "agent_id": uuid4(), "user_id": uuid4(), "scope": "knowledge:read"}
    row |= {"action": "read", "item_count": 1, **fields}
    for number in range(first, first + count):
        sql.together(access_row(**{"at": timezone.now(), **row}, number=number))
    return row["grant_id"]


def row_of(grant, number):
    return GrantAccessLog.objects.get(grant_id=grant.id, number=number)


def audit(*arguments):
    """Run `hashee-server audit`. Returns its exit status and output."""
    output = io.StringIO()
    try:
        call_command("audit", *map(str, arguments), stdout=output)
    except CommandError as error:
        return error.returncode, output.getvalue() + str(error)
    return 0, output.getvalue()


def rebuild_tree(*, sign=False):
    """Make the tree fit whatever rows are left, as a superuser would. The guards must be lifted."""
    old = list(Leaf.objects.order_by("position"))
    Leaf.objects.all().delete()
    frontier = Frontier()
    for leaf in old:
        for row in rows.fetch(leaf.log, [leaf.row_id]):
            leaf.position, leaf.hashes = frontier.size, frontier.append(leaves.hash_of(leaf.log, row))
            leaf.save()
    _recount()
    if sign:
        epoch = signing.current_epoch()
        origin = Checkpoint.unverified(epoch.checkpoint).origin
        note = signing.signer().sign(Checkpoint(origin, frontier.size, frontier.root))
        Epoch.objects.filter(pk=epoch.pk).update(checkpoint=note)


def _recount():
    Tally.objects.all().delete()
    sql.run("INSERT INTO audit_queue (log, row_id) SELECT log, row_id FROM audit_leaf")
    for log in leaves.FIELDS:
        tallies.add(log, "SELECT id FROM audit_queue")
    sql.run("DELETE FROM audit_queue")


def csv_rows(response):
    assert response.streaming
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))
