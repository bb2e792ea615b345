"""Hashee beside its peers: `python -m benchmarks.compare`. Needs wrk and PostgreSQL."""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks import load, seeding
from benchmarks.peers import running
from tests.postgres import Cluster
from tests.servers import Server

PEERS = ("django", "vault", "webui")


def report(title, works, options, *peers):
    rates = load.medians(works, options.seconds, options.runs)
    print(f"\n{title}")
    for name, rate in rates.items():
        against = [peer for peer in peers if peer in rates and name not in peers]
        ratios = "".join(f"  {rate.per_second / rates[peer].per_second:5.2f}x {peer}" for peer in against)
        print(f"  {name:<28}{rate.per_second:8,.0f}/s   p99 {rate.p99_ms:5,.0f} ms {ratios}", flush=True)


def footprint(name, process, startup_s):
    time.sleep(3)
    resident, proportional = load.memory_mib(process)
    print(
        f"{name}: ready in {startup_s:.2f} s; idles at {resident:,.0f} MiB RSS, {proportional:,.0f} MiB PSS",
        flush=True,
    )


def timed_start(name, server):
    started = time.monotonic()
    server.start()
    footprint(name, server.process, time.monotonic() - started)


def compare(folder, stack, options):
    postgres = stack.enter_context(Cluster()).url
    on_postgres = Server(folder / "hashee", postgres=postgres, **seeding.SETTINGS)
    on_sqlite = Server(folder / "sqlite", postgres="", **seeding.SETTINGS)
    for name, server in (("PostgreSQL", on_postgres), ("SQLite", on_sqlite)):
        stack.push(server)
        timed_start(f"Hashee on {name}, first start", server)
        server.stop()
        timed_start(f"Hashee on {name}", server)
    accounts = {server: [server.account() for _ in range(4)] for server in (on_postgres, on_sqlite)}
    reads = {
        server: seeding.grant_reads(server, [each.client for each in accounts[server]]) for server in accounts
    }

    with ExitStack() as peers:
        works = {
            "Hashee, cold": seeding.never_kept(reads[on_postgres]),
            "Hashee, warm": reads[on_postgres],
            "Hashee, one hot grant": reads[on_postgres].hot(),
            "Hashee on SQLite, cold": seeding.never_kept(reads[on_sqlite]),
            "Hashee on SQLite, warm": reads[on_sqlite],
        }
        if "django" in options.peers:
            works["stock Django"] = peers.enter_context(running.stock_django(folder / "django", postgres))
        if "vault" in options.peers:
            works["Vault"] = peers.enter_context(running.vault(folder / "vault"))
        report("An authorised, audited read of 50 items of 1 KB", works, options, "stock Django", "Vault")

    shared_chats = None
    if "webui" in options.peers:
        process, shared_chats = stack.enter_context(running.open_webui(folder / "webui", postgres))
        footprint("\nOpen WebUI", process, process.startup_s)
    for messages, links in ((10, 64), (2000, 16)):
        views = {
            server: seeding.share_views(server, owner.client, viewer, messages, links)
            for server, (owner, viewer, *_) in accounts.items()
        }
        payload, page = views[on_postgres]
        works = {"Hashee payload": payload, "Hashee page": page}
        if messages == 10:
            works |= {
                "Hashee payload, one hot link": payload.hot(),
                "Hashee payload on SQLite": views[on_sqlite][0],
            }
        if shared_chats:
            works["Open WebUI"] = shared_chats(messages, links)
        report(f"Opening a shared chat of {messages:,} messages", works, options, "Open WebUI")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--seconds", type=int, default=8)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["HASHEE_CONFIG_DIR"] = f"{folder}/client"
        compare(Path(folder), stack, options)


if __name__ == "__main__":
    main()
