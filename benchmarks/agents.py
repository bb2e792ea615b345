"""What an agent sees: `python -m benchmarks.agents [--connected N]`. Needs wrk and PostgreSQL."""

import argparse
import http.client
import os
import queue
import resource
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from benchmarks import load, samples, seeding
from tests.postgres import Cluster
from tests.servers import Server, connected_agent, granted


def time_big_read(person):
    person.add_notes(samples.notes(10_000))
    agent = connected_agent(person)
    held = {
        "user_id": person.id,
        "grant_id": granted(person, agent, seeding.SCOPE).id,
        "scope": seeding.SCOPE,
    }
    times = []
    for _ in range(5):
        person.add_contacts([{"name": "New"}])  # After any write, no page comes from the server's memory.
        started = time.perf_counter()
        assert len(list(agent.iter_user_data(**held))) == 10_000
        times.append(time.perf_counter() - started)
    print(f"Fetch, verify and decrypt 10,000 items of 1 KB, cold: {statistics.median(times):.2f} s")


def hold_streams(server, tokens, stack):
    """An open event stream for each token. They only listen, so plain connections stand in for the SDK."""

    def connect(token):
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
        connection.request("GET", "/v1/events", headers={"Authorization": f"Bearer {token}"})
        assert connection.getresponse().status == 200
        return connection

    with ThreadPoolExecutor(4) as pool:
        for connection in pool.map(connect, tokens):
            stack.callback(connection.close)


def time_revokes(person, count):
    """From just before `revoke` is called until the SDK has run the agent's handler."""
    agent, heard, times = connected_agent(person), queue.SimpleQueue(), []
    agent.add_event_handler(lambda event: event.type == "grant.revoked" and heard.put(time.perf_counter()))
    threading.Thread(target=agent.run, daemon=True).start()
    for _ in range(count):
        grant = granted(person, agent, "profile:read")
        time.sleep(0.03 + len(times) % 10 * 0.003)  # Out of step with the server's poll.
        started = time.perf_counter()
        person.revoke(grant.id)
        times.append((heard.get(timeout=30) - started) * 1000)
    agent.close()
    return statistics.median(times), statistics.quantiles(times, n=100)[98]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connected", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--seconds", type=int, default=6)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as folder, Cluster() as cluster:
        os.environ["HASHEE_CONFIG_DIR"] = f"{folder}/client"
        with Server(folder, postgres=cluster.url, **seeding.SETTINGS) as server:
            time_big_read(server.account().client)
            people = [server.account().client for _ in range(2)]
            reads, tokens = seeding.grant_reads(server, people), []
            load.run(reads, 2)
            for connected in options.connected:
                tokens += [people[0].create_agent("Listener").token for _ in range(connected - len(tokens))]
                ratios = []
                for turn in range(3):
                    alone = load.run(reads, options.seconds)
                    with ExitStack() as streams:
                        hold_streams(server, tokens, streams)
                        ratios.append(load.run(reads, options.seconds).per_second / alone.per_second)
                        if turn == 0:
                            median, p99 = time_revokes(people[1], 200)
                            memory, _ = load.memory_mib(server.process)
                    time.sleep(1)
                print(
                    f"{connected:,} agents connected: revoke to handler {median:.0f} ms, p99 {p99:.0f} ms; "
                    f"reads at {statistics.median(ratios):.0%} of their rate with none; {memory:,.0f} MiB RSS",
                    flush=True,
                )


if __name__ == "__main__":
    main()
