import re
import threading
import time
from datetime import UTC, date, datetime, timedelta
from uuid import UUID, uuid4

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from audit import ids, sealing, selectors, signing, verification
from audit.browsing import Selection
from audit.models import Leaf, Queued, Tally
from audit.services import record
from core import sql
from core.actors import ANONYMOUS, NOBODY, SYSTEM
from hashee_sdk.transparency import leaves
from tests.audit.helpers import log_reads, on_postgresql
from tests.servers import ROOT

TIMES = st.datetimes(datetime(1970, 1, 1), datetime(9999, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
MIDNIGHT = datetime(2030, 5, 8, tzinfo=UTC)
TICK = timedelta(microseconds=1)


@given(TIMES)
def test_ids_sort_by_time_to_the_microsecond(at):
    made = ids.new_id(at)
    assert made.version == 7
    assert ids.first_id(at) <= made < ids.new_id(at) < ids.first_id(at + TICK)
    assert timedelta(0) <= at - ids.time_of(made) < timedelta(milliseconds=1)


def test_a_backlog_is_sealed_in_order_and_once(db):
    grant_id = log_reads(1_100)
    record(SYSTEM, "CREATE", "user", uuid4())
    assert [sealing.seal_pending(), sealing.seal_pending()] == [1_101, 0]
    sealed = [str(key) for key in Leaf.objects.order_by("position").values_list("row_id", flat=True)]
    logged = Selection(leaves.ACCESS_LOG, {"grant_id": grant_id}).page(2_000).rows
    assert sealed[:-1] == [row["id"] for row in logged]
    assert verification.verify() == verification.Report(1_101, [])


def test_an_idle_sealer_makes_one_query(db, django_assert_num_queries):
    with django_assert_num_queries(1):
        sealing.seal_pending()


def test_a_row_that_is_queued_again_is_neither_sealed_nor_counted_twice(db):
    log_reads(3)
    sealing.seal_pending()
    sql.run("INSERT INTO audit_queue (log, row_id) SELECT log, row_id FROM audit_leaf")
    assert sealing.seal_pending() == 0
    assert not Queued.objects.exists()
    assert verification.verify().problems == []


def test_the_documented_leaf_encoding_is_the_one_in_use(db):
    manual = (ROOT / "docs/auditing.md").read_text()
    namespace = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], namespace)
    awkward = {"z": '中文 "\\\n\t\x01\x7f\u2028 🙂', "a": [1, None, True, {"y": -(2**53), "b": uuid4()}]}
    log_reads(1, at=MIDNIGHT, **awkward)
    record(SYSTEM, "UPDATE", "setting", "naïve\n", when=MIDNIGHT, **awkward)
    sealing.seal_pending()
    for log in leaves.FIELDS:
        [row] = Selection(log).page(9).rows
        fields = re.findall(r"`(\w+)`", re.search(rf"\| `hashee/v1/{log}` \|(.*)", manual)[1])
        expected = namespace["leaf_hash"](f"hashee/v1/{log}", [row[field] for field in fields])
        assert Leaf.objects.get(row_id=row["id"]).hashes[:32] == expected
    assert Selection(leaves.ACCESS_LOG).page(1).rows[0]["accessed_at"] == "2030-05-08T00:00:00.000000Z"


@pytest.mark.parametrize("sealed_after", range(5))
def test_counts_are_exact_whatever_has_been_sealed(db, sealed_after):
    grant_id, agent_id = uuid4(), uuid4()
    for number, at in enumerate([MIDNIGHT - TICK, MIDNIGHT + TICK, MIDNIGHT, MIDNIGHT + 9 * TICK], 1):
        action = "denied" if number == 4 else "read"
        log_reads(1, first=number, grant_id=grant_id, agent_id=agent_id, at=at, action=action)
        record(ANONYMOUS if number > 1 else SYSTEM, "READ", "session.share", 1)
        if number <= sealed_after:
            sealing.seal_pending()
    log_reads(1, at=MIDNIGHT - timedelta(days=9))
    key, today = (grant_id, "knowledge:read"), MIDNIGHT.date()
    assert selectors.reads_by_day([grant_id], since=today) == {(*key, today): 2}
    assert selectors.reads_by_day([grant_id], since=date.min)[*key, date(2030, 5, 7)] == 1
    assert selectors.last_reads([grant_id, *(uuid4() for _ in range(1_000))]) == {key: MIDNIGHT + TICK}
    assert selectors.last_reads([]) == {}
    assert selectors.totals(Tally.Kind.AGENT_READS, since=today) == {agent_id: 2}
    assert selectors.totals(Tally.Kind.AGENT_DENIALS, since=today) == {agent_id: 1}
    assert selectors.totals(Tally.Kind.ANONYMOUS_VIEWS, since=date.min) == {NOBODY: 3}


def test_another_key_neither_starts_nor_seals_until_a_new_epoch(db, settings):
    signing.require_signing_key()
    log_reads(1)
    settings.HASHEE_SIGNING_KEY = "ab" * 32
    for attempt in (signing.require_signing_key, sealing.seal_pending):
        with pytest.raises(ImproperlyConfigured, match="log-signing"):
            attempt()
    sealing.start_epoch()
    signing.require_signing_key()
    assert verification.verify() == verification.Report(2, [])


def test_a_malformed_key_is_named(db, settings):
    settings.HASHEE_SIGNING_KEY = "secret"
    with pytest.raises(ImproperlyConfigured, match="64 hexadecimal"):
        signing.require_signing_key()


def in_thread(job, failures):
    def run():
        try:
            job()
        except Exception as error:
            failures.append(error)
        finally:
            connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_several_sealers_and_writers_lose_nothing(transactional_db):
    def work():
        for _ in range(10):
            with transaction.atomic():
                log_reads(3)
            sealing.seal_pending()

    failures = []
    for thread in [in_thread(work, failures) for _ in range(4)]:
        thread.join()
    assert failures == []
    assert verification.verify() == verification.Report(120, [])


@on_postgresql
def test_a_row_that_commits_late_is_still_sealed(transactional_db):
    failures = []
    with transaction.atomic():
        log_reads(1)
        in_thread(lambda: (log_reads(1), sealing.seal_pending()), failures).join()
    assert (failures, Leaf.objects.count(), sealing.seal_pending()) == ([], 1, 1)
    assert verification.verify() == verification.Report(2, [])


@pytest.mark.slow
def test_a_running_server_seals_by_itself(server):
    person = server.account().client
    row_id = person.api.call("GET", "/v1/audit-log")["rows"][-1]["id"]
    sealed = f"from audit.models import Leaf; print(Leaf.objects.filter(row_id='{UUID(row_id)}').count())"
    deadline = time.monotonic() + 30
    while server.manage("shell", "-v0", "-c", sealed).stdout.strip() != "1":
        assert time.monotonic() < deadline
