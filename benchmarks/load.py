"""Bounded load with wrk, on loopback."""

import json
import random
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx

CONNECTIONS = 16


@dataclass
class Work:
    """Requests to one server, and how to tell that it did them properly."""

    url: str
    requests: list[tuple[str, str]]
    """Paths, each with one header line."""
    is_right: Callable[[httpx.Response], bool]
    logged: Callable[[], int] | None = None
    """Counts the audit rows so far, if the server keeps any."""

    def hot(self):
        return Work(self.url, self.requests[:1], self.is_right, self.logged)

    def check(self):
        with httpx.Client(base_url=self.url, timeout=60) as client:
            for path, header in random.Random(1).sample(self.requests, min(len(self.requests), 8)):
                response = client.get(path, headers=[header.split(": ", 1)])
                assert response.is_success, response.text[:300]
                assert self.is_right(response), response.text[:300]


@dataclass(order=True)
class Rate:
    per_second: float
    p99_ms: float


def run(work, seconds):
    """One run. It fails on any error, and unless every answer has its log row."""
    work.check()
    before = work.logged and work.logged()
    with tempfile.NamedTemporaryFile("w") as listing:
        listing.writelines(f"{path}\t{header}\n" for path, header in work.requests)
        listing.flush()
        script = Path(__file__).with_name("wrk.lua")
        command = [
            "wrk",
            "-t1",
            f"-c{CONNECTIONS}",
            f"-d{seconds}s",
            "--timeout=20s",
            "-s",
            script,
            work.url,
            "--",
            listing.name,
        ]
        result = json.loads(
            subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
        )
    assert result["errors"] == 0, result
    if work.logged:
        # When time is up, wrk drops the request that each connection has in flight.
        assert 0 <= work.logged() - before - result["requests"] <= CONNECTIONS, (
            "The log does not match the answers."
        )
    work.check()
    return Rate(result["requests"] / result["seconds"], result["p99_ms"])


def medians(works, seconds, runs):
    """The median run of each work. They take turns, so that a noisy minute hurts them all."""
    for work in works.values():
        run(work, 1)
    rounds = [{name: run(work, seconds) for name, work in works.items()} for _ in range(runs)]
    return {name: sorted(each[name] for each in rounds)[runs // 2] for name in works}


def memory_mib(process):
    """Summed over a process and its descendants: resident, and with shared pages counted once."""
    totals, pids = {"Rss:": 0, "Pss:": 0}, [process.pid]
    for pid in pids:
        pids += [
            int(child)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
        for name, kib, *_ in map(str.split, Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()):
            if name in totals:
                totals[name] += int(kib)
    return totals["Rss:"] / 1024, totals["Pss:"] / 1024
