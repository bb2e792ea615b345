"""Every page, command and SDK call, on three sizes of account: `python -m benchmarks.wide [--postgres]`.

The large one has 100,000 items, 5,000 sessions and 200 agents, beside a million log rows.
"""

import argparse
import base64
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import count
from types import SimpleNamespace

import httpx

from benchmarks import samples, seeding
from tests.postgres import Cluster
from tests.servers import BIN, ROOT, Server, connected_agent, granted

SIZES = {"small": 0.001, "tenth": 0.1, "large": 1}
KNOWLEDGE = "knowledge:read"
ROUNDS = 5
SEED_LOGS = """
from audit.sealing import seal_pending
from benchmarks.audit import seed
from grants.models import Grant

seed({rows}, Grant.objects.filter(id__in={grants}))
seal_pending()
"""


def awkward_sessions():
    call = [
        message
        for n in range(1000)
        for message in (
            {
                "role": "ASSISTANT",
                "toolCalls": [{"id": f"c{n}", "name": "shell", "arguments": {"command": f"make step{n}"}}],
            },
            {"role": "TOOL", "toolCallId": f"c{n}", "content": samples.prose(n, 300)},
        )
    ]
    ask, image = (
        {"role": "USER", "content": "Go."},
        base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(500_000)),
    )
    log = "\n".join(samples.prose(n, 100) for n in range(20_000))
    return {
        "1,000 tool calls": [ask, *call],
        "a 2 MB result": [ask, call[0], call[1] | {"content": log}],
        "Chinese": [
            message | {"content": "缓存层在超时之后重试每个请求，**先测量**再修改索引。\n\n" * 40}
            for message in samples.chat(10)
        ],
        "4 images of 500 KB": [ask | {"images": [f"data:image/png;base64,{image.decode()}"]}] * 4,
    }


def fill(server, scale):
    account = server.account("owner", "--admin")
    owner = account.client
    owner.add_notes(samples.notes(int(90_000 * scale), 600))
    owner.add_contacts(
        {"name": f"Person {n}", "email": f"p{n}@example.org"} for n in range(int(10_000 * scale))
    )
    for n in range(int(5_000 * scale)):
        owner.append_messages(owner.create_session(samples.prose(n, 40)).id, samples.chat(2, n))
    chat = owner.create_session("A long chat").id
    owner.append_messages(chat, samples.chat(max(int(20_000 * scale), 10)))
    agents = [connected_agent(owner, f"Agent {n}") for n in range(max(int(200 * scale), 1))]
    grants = [granted(owner, agent, "conversations:read") for agent in agents]
    agent = agents[0]
    grant = granted(owner, agent, KNOWLEDGE, "conversations:read.all")
    seed = SEED_LOGS.format(rows=int(1e6 * scale), grants=[each.id for each in grants[-20:]])
    server.stop()
    subprocess.run([BIN / "hashee-server", "shell", "-v0", "-c", seed], env=server.env, cwd=ROOT, check=True)
    server.start()
    return SimpleNamespace(account=account, owner=owner, agent=agent, grant=grant, chat=chat)


def jobs(server, made):
    owner, agent, chat, numbers = made.owner, made.agent, made.chat, count()
    talk, held = (
        agent.conversation_with(owner.id),
        {"user_id": owner.id, "grant_id": made.grant.id, "scope": KNOWLEDGE},
    )
    [note] = owner.add_notes([{"title": "One", "tags": ["rare"]}])
    link, asked = (
        owner.share(chat),
        agent.request_access(
            user_id=owner.id, scopes=[KNOWLEDGE, "conversations:read.all"], reason="To time."
        ),
    )
    browser = httpx.Client(
        base_url=server.url, headers={"Cookie": seeding.sign_in(server, made.account)}, timeout=120
    )

    def page(path):
        return lambda: browser.get(path).raise_for_status()

    def ask():
        return agent.request_access(
            user_id=owner.id, scopes=["profile:read"], reason=f"Time {next(numbers)}."
        )

    yield from {
        "add a note": lambda: owner.add_notes([{"title": "New"}]),
        "edit a note": lambda: owner.update_note(note, body=str(next(numbers))),
        "add and delete a note": lambda: owner.delete_notes(owner.add_notes([{"title": "Brief"}])),
        "send a message": lambda: owner.send(talk, "Hello."),
        "send, then edit": lambda: owner.edit_message(talk, owner.send(talk, "Helo."), "Hello."),
        "agent replies": lambda: agent.send(talk, "Hello."),
        "create and delete a session": lambda: owner.delete_session(owner.create_session("Brief").id),
        "rename a session": lambda: owner.rename_session(chat, "A long chat"),
        "agents": owner.agents,
        "grants": owner.grants,
        "requests": owner.requests,
        "agent's grants": agent.grants,
        "latest 100 log rows": lambda: owner.access_log(last=100),
        "create and connect an agent": lambda: connected_agent(owner),
        "ask, reject": lambda: owner.reject(ask().id),
        "ask, approve, revoke": lambda: owner.revoke(owner.approve(ask().id).id),
        "read 50": lambda: agent.read_user_data(**held),
        "read 50 by a common tag": lambda: agent.read_user_data(**held, filters={"tags": ["tag3"]}),
        "read by a rare tag": lambda: agent.read_user_data(**held, filters={"tags": ["rare"]}),
        "read by time, no match": lambda: agent.read_user_data(
            **held, filters={"until": "2001-01-01T00:00:00Z"}
        ),
        "bulk: all sessions": owner.sessions,
        "bulk: all contacts": owner.contacts,
        "bulk: all of the long chat": lambda: owner.messages(chat),
        "bulk: refresh its link": lambda: owner.refresh_share(chat),
        "bulk: export it": lambda: owner.export_markdown(chat),
    }.items()
    pages = (
        "",
        "notes/",
        "sessions/",
        "agents/",
        "notifications/",
        "log/",
        "log/activity/",
        "settings/tokens/",
        "help/",
        "admin/",
    )
    yield from ((f"page /{path}", page(f"/{path}")) for path in pages)
    yield "page: agent", page(f"/agents/{agent.id}/")
    yield "page: request", page(asked.url)
    yield "page: conversation", page(f"/sessions/{chat}/")
    yield "page: share", page(link.url)
    yield "GET the chat's last rounds", page(f"/v1/sessions/{chat}/messages")
    yield "GET 1,000 notes", page("/v1/items/knowledge?order=newest")
    yield "GET 1,000 sessions", page("/v1/sessions")
    for name, messages in awkward_sessions().items():
        session = owner.create_session(name).id
        owner.append_messages(session, messages)
        yield f"share page of {name}", page(owner.share(session).url)
        yield f"export of {name}", lambda session=session: owner.export_markdown(session)

    env = os.environ | {
        "HASHEE_URL": server.url,
        "HASHEE_TOKEN": made.account.token,
        "HASHEE_VAULT_KEY": made.account.vault_key,
    }
    for command in ("--help", "agents", "grants", "requests", "log", "sessions", "key ID", "share ID"):
        arguments = [BIN / "hashee", *command.replace("ID", talk).split()]
        yield (
            f"hashee {command}",
            lambda arguments=arguments: subprocess.run(arguments, env=env, capture_output=True, check=True),
        )


def median_ms(job):
    taken = []
    for _ in range(ROUNDS + 1):
        started = time.perf_counter()
        job()
        taken.append((time.perf_counter() - started) * 1000)
    return statistics.median(taken[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="rather than SQLite")
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=list(SIZES))
    options, table = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["HASHEE_CONFIG_DIR"] = f"{folder}/client"
        postgres = stack.enter_context(Cluster()).url if options.postgres else ""
        for size in options.sizes:
            print(f"Filling the {size} account", file=sys.stderr)
            with Server(f"{folder}/{size}", postgres=postgres, **seeding.SETTINGS) as server:
                for name, job in jobs(server, fill(server, SIZES[size])):
                    table.setdefault(name, []).append(median_ms(job))
    print(
        f"| Milliseconds, median of {ROUNDS} | {' | '.join(options.sizes)} |\n|---|{'--:|' * len(options.sizes)}"
    )
    for name, times in table.items():
        print(f"| {name} | {' | '.join(f'{each:,.0f}' for each in times)} |")


if __name__ == "__main__":
    main()
