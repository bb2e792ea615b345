"""A read's work follows its page, and not its scope, whatever the database's statistics say."""

from contextlib import contextmanager
from uuid import uuid4

import pytest
from django.db import connection

from core import sql
from grants.models import GrantScope, Wrap
from tests import cast
from tests.grants.helpers import KNOWLEDGE, note, read
from tests.servers import granted
from vault.models import ChangeCounter, Item, ItemTag

OTHERS = 6_000
_ROWS_READ = """
    SELECT SUM(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE oid IN (SELECT unnest(ARRAY[indrelid, indexrelid]) FROM pg_index WHERE indrelid IN
        ('vault_item'::regclass, 'vault_itemtag'::regclass, 'message_grants'::regclass))
"""


@contextmanager
def far_less_than_a_scan():
    """PostgreSQL counts the rows that it reads. SQLite counts its instructions, and takes over 5 for a row."""
    if connection.vendor == "postgresql":
        [(before,)] = sql.rows(_ROWS_READ)
        yield
        work = sql.rows(_ROWS_READ)[0][0] - before
    else:
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 5)
        yield
        connection.connection.set_progress_handler(None, 0)
        work = len(steps)
    assert work < OTHERS / 3


def add_many(owner, grant):
    """Items that no read of the test gets to, tagged like the first."""
    tag = ItemTag.objects.earliest("item_id").tag
    same = {"owner": owner.user, "collection": "knowledge", "time_ms": 1, "size": 1}
    items = Item.objects.bulk_create(Item(uid=uuid4(), change=1_000 + n, **same) for n in range(OTHERS))
    scope = GrantScope.objects.filter(grant_id=grant.id)
    [scope_id] = scope.values_list("id", flat=True)
    Wrap.objects.bulk_create(Wrap(scope_id=scope_id, item=item, change=item.change) for item in items)
    ItemTag.objects.bulk_create(ItemTag(tag=tag, item=item) for item in items)
    scope.update(wrapped_through=1_000 + OTHERS)
    ChangeCounter.objects.filter(owner=owner.user).update(last_change=1_000 + OTHERS)


@pytest.mark.parametrize("analysed", ["never", "while small", "lately"])
def test_a_read_does_not_walk_the_scope_or_anyone_elses(alice, bob, bot, analysed):
    if analysed != "never" and connection.vendor == "sqlite":
        pytest.skip("Hashee never gathers statistics on SQLite.")
    alice.add_notes([*(note(str(n), "common") for n in range(60)), note("needle", "rare")])
    large, bobs_bot = granted(alice, bot, KNOWLEDGE), cast.agent_of(bob)
    analyse = "ANALYZE vault_item, vault_itemtag, message_grants"
    if analysed == "while small":
        sql.run(analyse)
    add_many(alice, large)
    bob.add_notes([note("one")])
    small = granted(bob, bobs_bot, KNOWLEDGE)
    if analysed == "lately":
        sql.run(analyse)

    for agent, grant, filters, count in [
        (bot, large, {}, 50),
        (bobs_bot, small, {}, 1),
        (bot, large, {"tags": ["common"]}, 50),
        (bot, large, {"tags": ["rare"]}, 1),
        (bot, large, {"tags": ["common", "rare"]}, 0),
        (bot, large, {"since": "2001-01-01T00:00:00Z"}, 50),
        (bot, large, {"since": "2999-01-01T00:00:00Z"}, 0),
    ]:
        read(agent, grant, filters=filters, limit=1)  # The first steps over what earlier tests rolled back.
        with far_less_than_a_scan():
            assert len(read(agent, grant, filters=filters)) == count

    last_id = Item.objects.filter(owner=alice.user).latest("id").id
    with far_less_than_a_scan():
        assert read(bot, large, cursor=str(last_id)) == []
