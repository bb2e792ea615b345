"""What sharing, viewing and exporting cost as a session grows: `python -m benchmarks.sharing`.

It runs on SQLite, or on PostgreSQL if HASHEE_TEST_DATABASE_URL names a cluster. It exits with 1 on a missed
target. `tests/shares` pins the number of queries, and shows what an old token and a stolen database open.
"""

import random
import statistics
import sys
import tempfile
import time

import httpx

from tests.servers import Server

VIEWS = 300
REPEATS = 7
_CHANCE = random.Random(1)
_WORDS = ["".join(_CHANCE.choices("etaoinshrdlucmfw", k=_CHANCE.randint(2, 9))) for _ in range(5_000)]
CODE = (
    '```python\ndef total(rows):\n    """Add them up."""\n    return sum(row.size * 2 for row in rows)\n```'
)


def prose(words):
    return " ".join(_CHANCE.choices(_WORDS, k=words))


def chat(count, extra=""):
    for _ in range(count // 2):
        yield {"role": "USER", "content": prose(25)}
        yield {"role": "ASSISTANT", "content": f"## {prose(3)}\n\n{prose(90)}\n\n- **{prose(8)}**\n\n{extra}"}


def work(count, steps=9):
    """An agent's session: each round has a question, some tool calls with their results, and an answer."""
    for _ in range(count // (2 * steps + 2)):
        question, answer = chat(2, CODE)
        yield question
        for number in range(steps):
            call = {"id": f"c{number}", "name": "shell", "arguments": {"command": prose(8)}}
            change = {"path": f"src/{_CHANCE.randrange(200)}.py", "type": "MODIFIED", "linesAdded": 3}
            yield {"role": "ASSISTANT", "content": "", "toolCalls": [call], "fileChanges": [change]}
            yield {"role": "TOOL", "toolCallId": call["id"], "content": prose(120)}
        yield answer


def timed(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def medians(jobs, repeats):
    """Taken in turn, so that a busy moment of the machine falls on all alike."""
    times = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            times[name].append(timed(job))
    return {name: statistics.median(each) for name, each in times.items()}


def viewing(owner, reader, sessions):
    def view(path):
        return lambda: reader.get(path).raise_for_status()

    routes = {"payload": "/v1/share", "page": "/share"}
    took = {}
    for name, session in sessions.items():
        token = owner.share(session).token
        assert len(reader.get(f"/v1/share/{token}").json()["data"]["messages"]) >= 10
        took |= {(name, kind): view(f"{route}/{token}") for kind, route in routes.items()}
    return medians(took, VIEWS)


def lending(owner, session):
    owner.share(session)
    jobs = {
        "revoke": lambda: owner.revoke_share(session),
        "share": lambda: owner.share(session),
        "refresh": lambda: owner.refresh_share(session),
        "export": lambda: owner.export_markdown(session),
        "export in full": lambda: owner.export_markdown(session, full=True),
    }
    return medians(jobs, REPEATS)


def main():
    with tempfile.TemporaryDirectory() as folder, Server(folder, HASHEE_RATE_LIMIT="10000000") as server:
        owner, colleague = server.account().client, server.account()

        def session_of(messages):
            session = owner.create_session(prose(5)).id
            owner.append_messages(session, messages)
            return session

        viewed = {
            "10 messages": session_of(chat(10)),
            "20,000 messages": session_of(chat(20_000)),
            "10 messages with code": session_of(chat(10, CODE)),
            "5 rounds of 9 tool calls": session_of(work(100)),
        }
        with httpx.Client(
            base_url=server.url, headers={"Authorization": f"Bearer {colleague.token}"}
        ) as reader:
            views = viewing(owner, reader, viewed)
        lent = {
            "chat": lending(owner, session_of(chat(2_000))),
            "agent": lending(owner, session_of(work(2_000))),
        }

    print(f"{'First page, median ms':28}{'payload':>9}{'page':>9}")
    for name in viewed:
        print(f"{name:28}{views[name, 'payload'] * 1000:9.2f}{views[name, 'page'] * 1000:9.2f}")
    print(f"\n{'2,000 messages, median ms':28}{'chat':>9}{'agent':>9}")
    for name in lent["chat"]:
        print(f"{name:28}{lent['chat'][name] * 1000:9.0f}{lent['agent'][name] * 1000:9.0f}")

    growth = views["20,000 messages", "payload"] / views["10 messages", "payload"]
    targets = [
        ("First page of 20,000 over 10", growth, 1.2),
        ("Sharing 2,000 messages, s", max(each["share"] for each in lent.values()), 0.3),
        ("Exporting 2,000 messages, s", max(each["export"] for each in lent.values()), 0.5),
    ]
    print()
    for name, value, most in targets:
        print(f"{name:30}{value:7.2f}  {'within' if value <= most else 'OVER'} {most}")
    return any(value > most for _, value, most in targets)


if __name__ == "__main__":
    sys.exit(main())
