"""The logs at a million rows: pages, proofs, verifying, and what sealing costs a reader.

python -m benchmarks.audit [--rows N] [--postgres CLUSTER_URL]
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import accumulate
from uuid import UUID, uuid4

import django
import httpx

from hashee_sdk.scopes import SCOPES
from hashee_sdk.transparency.verifier import verify_log
from tests.servers import ROOT, Server, connected_agent, granted

PEOPLE, AGENTS, GRANTS, DAYS = 1_000, 200, 10_000, 90
OWN_GRANTS = 20
"""Real grants of the busiest person. Rows are shared out by Zipf's law, so these have about a third."""


def seed(rows, own_grants):
    """Nine rows in ten go to the access log. They pass through the triggers, like any others."""
    from django.db import transaction
    from django.utils import timezone

    from accounts.models import Agent, User
    from audit.ids import new_id
    from core import sql
    from core.actors import NOBODY
    from grants.models import Grant, GrantRequest, GrantScope
    from hashee_sdk.transparency.leaves import FIELDS

    chance, now = random.Random(1), timezone.now()
    start = now - timedelta(days=DAYS)
    people = User.objects.bulk_create(User(username=f"person{n}") for n in range(PEOPLE))
    agents = Agent.objects.bulk_create(Agent(name=f"Agent {n}", maker=people[n]) for n in range(AGENTS))
    requests, others, scopes = [], [], []
    for _ in range(GRANTS):
        scope, at = chance.choice(list(SCOPES)), start + timedelta(days=chance.uniform(0, DAYS))
        pair = {"user": chance.choice(people), "agent": chance.choice(agents), "created_at": at}
        asked = {"scopes": [{"id": scope}], "status": "approved", "expires_at": at}
        requests.append(GrantRequest(artifact_id=uuid4().hex, **asked, **pair))
        others.append(Grant(id=uuid4(), request=requests[-1], approved_change=0, activated_at=at, **pair))
        end = chance.choice([None, now + timedelta(days=9)])
        state = {"status": chance.choice(["active", "revoked"]), "ends_at": end, "wraps_purged": True}
        scopes.append(GrantScope(grant=others[-1], scope=scope, one_time=False, since_ms=0, **state))
    for batch in (requests, others, scopes):
        type(batch[0]).objects.bulk_create(batch, 500)

    scopes = [GrantScope.objects.get(grant_id=each.id) for each in own_grants] + scopes
    weights = list(accumulate(1 / rank for rank in range(1, len(scopes) + 1)))
    for first in range(0, rows, 1_000):
        made = {log: [] for log in FIELDS}
        for n, scope in enumerate(chance.choices(scopes, cum_weights=weights, k=1_000), first):
            at, grant = start + (now - start) * (n / rows), scope.grant
            if n % 10:
                grant.log_count += 1
                what = (
                    ("read", None, 50, at, "{}")
                    if n % 47
                    else ("denied", None, None, at, '{"code":"FORBIDDEN"}')
                )
                ids = (grant.id, grant.log_count, grant.agent_id, grant.user_id)
                made["grant_access_log"].append((new_id(at), *ids, scope.scope, *what))
            else:
                who = ("anonymous", NOBODY) if n % 20 else ("user", chance.choice(people).id)
                what = ("READ", "session.share", f"{grant.id.hex[:8]}:{grant.id}", '{"first":1,"last":40}')
                made["audit_log"].append((new_id(at), at, *who, grant.user_id, *what))
        with transaction.atomic():
            for log, values in made.items():
                sql.insert_many(f"INSERT INTO {log} ({', '.join(FIELDS[log])})", values)
    Grant.objects.bulk_update([scope.grant for scope in scopes], ["log_count"], 200)


def median_ms(job, times=7):
    taken = []
    for _ in range(times + 1):
        started = time.perf_counter()
        job()
        taken.append((time.perf_counter() - started) * 1000)
    return statistics.median(taken[1:])


def browser_of(server, account):
    from django.test import Client

    from accounts.models import User

    client = Client()
    client.force_login(User.objects.get(id=account.id))
    return httpx.Client(
        base_url=server.url, cookies={key: each.value for key, each in client.cookies.items()}, timeout=60
    )


def time_pages(server, owner, auditor, agents, grant):
    from audit.models import GrantAccessLog

    old = GrantAccessLog.objects.order_by("id")[100]
    day, access = old.accessed_at.date(), "/admin/audit/grantaccesslog/"
    audit_log, grants = "/admin/audit/auditlog/", "/admin/grants/grant/"
    admin_pages = {
        "overview": "/admin/",
        "access log": access,
        "access log, last page": f"{access}?after={old.id}",
        "access log, one old day": f"{access}?since={day}&until={day}",
        "access log, search": f"{access}?q=person77",
        "access log, denied, of one person": f"{access}?action=denied&person=person77",
        "access log, busiest person, no match": f"{access}?person=owner&scope=contacts:read",
        "access log, busiest agent, no match": f"{access}?agent={agents[0].made.id}&scope=contacts:read",
        "access log, busiest grant, no match": f"{access}?grant={grant.id}&scope=contacts:read",
        "audit log": audit_log,
        "audit log, no match": f"{audit_log}?actor={UUID(int=0)}&type=token",
        "grants": grants,
        "grants, live and high": f"{grants}?state=live&sensitivity=high",
        "grants, search": f"{grants}?q=person77",
        "timeline of the busiest grant": f"{grants}{grant.id}/change/",
        "requests": "/admin/grants/grantrequest/",
        "agents": "/admin/accounts/agent/",
    }
    own_pages = {
        "log": "/log/",
        "log, no match": f"/log/?agent={agents[1].made.id}&scope=contacts:read",
        "shares and exports": "/log/activity/",
        "an agent's grants": f"/agents/{agents[0].made.id}/",
        "GET /v1/grants": "/v1/grants",
        "GET /v1/log, 1,000 rows": "/v1/log?limit=1000",
    }
    for who, account, pages in (("admin", auditor, admin_pages), ("person", owner, own_pages)):
        with browser_of(server, account) as browser:
            for name, path in pages.items():
                taken = median_ms(lambda path=path: browser.get(path).raise_for_status())
                print(f"{who}: {name}: {taken:.0f} ms")
            if who == "admin":
                started = time.perf_counter()
                lines = browser.get(f"{access}?grant={grant.id}&export=csv").content.count(b"\n")
                print(f"admin: CSV: {lines / (time.perf_counter() - started):,.0f} rows/s")


def time_proofs(person):
    from audit import tree
    from audit.models import GrantAccessLog

    size, api = tree.stored_size(), person.api
    ids = list(GrantAccessLog.objects.filter(user_id=person.id).values_list("id", flat=True)[:5_000])
    inclusion = median_ms(
        lambda: api.call("POST", "/v1/log/proofs", {"size": size, "ids": [random.choice(ids)]}), 50
    )
    consistency = median_ms(
        lambda: api.call(
            "GET", "/v1/log/consistency", query={"old_size": random.randint(1, size), "size": size}
        ),
        50,
    )
    print(f"proof of inclusion: {inclusion:.1f} ms; of consistency: {consistency:.1f} ms")
    started = time.perf_counter()
    outcome = verify_log(api, None)
    assert not outcome.problems, outcome.problems
    print(f"hashee verify: {len(outcome.seen.rows):,} rows in {time.perf_counter() - started:.1f} s")


def time_verify(server):
    from audit import tree

    size, started, used = tree.stored_size(), time.perf_counter(), sum(os.times()[2:4])
    # The child reports its own peak: on Linux, its rusage would begin at this process's.
    script = "import runpy; runpy.run_path('manage.py', run_name='__main__');"
    script += "print(open('/proc/self/status').read())"
    done = subprocess.run(
        [sys.executable, "-c", script, "audit", "verify"],
        env=server.env,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    taken = time.perf_counter() - started
    assert done.returncode == 0, done
    peak = int(done.stdout.partition("VmHWM:")[2].split()[0]) // 1024
    print(f"audit verify: {size:,} entries in {taken:.1f} s, {size / taken:,.0f} rows/s, {peak} MiB at most")
    print(f"audit verify: {sum(os.times()[2:4]) - used:.1f} s of its own processor time")


def time_lag(server, reads, seconds=8):
    """Read as fast as the server answers, and watch the age of the oldest row that is not sealed."""
    from django.utils import timezone

    from audit.ids import time_of
    from audit.models import Queued

    end, lag = time.monotonic() + seconds, 0

    def reader(path, headers):
        count = 0
        with httpx.Client(base_url=server.url, headers=headers) as http:
            while time.monotonic() < end:
                count += http.get(path).raise_for_status().is_success
        return count

    with ThreadPoolExecutor(len(reads)) as pool:
        counts = [pool.submit(reader, *each) for each in reads]
        while time.monotonic() < end:
            if oldest := Queued.objects.order_by("id").first():
                lag = max(lag, (timezone.now() - time_of(oldest.row_id)).total_seconds())
            time.sleep(0.05)
    print(
        f"at {sum(each.result() for each in counts) / seconds:,.0f} reads/s, a row waits {lag:.2f} s at most"
    )


def time_slowdown(path, headers, rounds=10):
    """The server has no switch for sealing, so this calls its handler with and without a sealer."""
    from django.core.handlers.wsgi import WSGIHandler
    from django.db import connection
    from django.test import RequestFactory

    from audit.sealing import seal_pending
    from hashee.housekeeping import TICK_S

    application = WSGIHandler()  # Not hashee.wsgi, which starts a sealer of its own.
    environ = RequestFactory(SERVER_NAME="localhost", headers=headers).get(path).environ
    sealing, done, rates = threading.Event(), threading.Event(), {False: [], True: []}

    cpu = {"reader": 0.0}  # On a busy machine, rates differ by more than sealing costs.

    def sealer():
        while not done.wait(TICK_S):
            if sealing.is_set():
                seal_pending()
        cpu["sealer"] = time.thread_time()
        connection.close()

    thread = threading.Thread(target=sealer)
    thread.start()
    for on in [False, True] * rounds:
        seal_pending()
        sealing.set() if on else sealing.clear()
        count, started, used = 0, time.perf_counter(), time.thread_time()
        while time.perf_counter() - started < 2 * TICK_S:
            count += application(dict(environ), lambda *_: None).status_code == 200
        rates[on].append(count / (time.perf_counter() - started))
        cpu["reader"] += (time.thread_time() - used) * on
    done.set()
    thread.join()
    without, with_ = (statistics.median(rates[on]) for on in (False, True))
    print(
        f"one reader: {without:,.0f} reads/s, and {with_:,.0f} beside the sealer ({with_ / without - 1:+.1%})"
    )
    print(f"the sealer uses {cpu['sealer'] / cpu['reader']:.1%} as much processor time as the reader")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--postgres", default="", help="A cluster in which to make a database.")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, postgres=options.postgres, HASHEE_RATE_LIMIT="0") as server,
    ):
        owner, auditor = server.account("owner"), server.account("auditor", "--auditor")
        agents = [connected_agent(owner.client, f"Bot {n}") for n in range(4)]
        grants = [granted(owner.client, agents[n % 4], "profile:read") for n in range(OWN_GRANTS)]
        server.stop()

        os.environ.update(server.env, DJANGO_SETTINGS_MODULE="hashee.settings")
        django.setup()
        from django.db import connection

        from audit.sealing import seal_pending

        seed(options.rows, grants)
        started = time.perf_counter()
        rate = seal_pending() / (time.perf_counter() - started)
        print(f"{connection.vendor}: sealing a backlog: {rate:,.0f} rows/s")
        if (
            connection.vendor == "postgresql"
        ):  # As autovacuum would have, in the months that the rows stand for.
            connection.cursor().execute("VACUUM ANALYZE")
        time_verify(server)
        reads = [
            (
                f"/v1/agents/{agent.made.id}/grants/{grant.id}/data?user_id={owner.id}&scope=profile:read",
                {"Authorization": f"Bearer {agent.made.token}"},
            )
            for agent, grant in zip(agents, grants, strict=False)
        ]
        time_slowdown(*reads[0])
        server.start()
        time_pages(server, owner, auditor, agents, grants[0])
        time_proofs(owner.client)
        time_lag(server, reads)
        connection.close()


if __name__ == "__main__":
    main()
