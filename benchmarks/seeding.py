"""Fills a Hashee server through its API, and describes the load to put on it."""

import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import httpx
import psycopg

from benchmarks import samples
from benchmarks.load import Work
from tests.servers import connected_agent, granted

SCOPE = "knowledge:read"
SETTINGS = {"HASHEE_RATE_LIMIT": "10000000"}
"""The defaults, with the rate limit raised rather than off."""


def count(server, query):
    url = server.env["DATABASE_URL"]
    with closing(
        psycopg.connect(url) if url else sqlite3.connect(server.data_dir / "hashee.sqlite3")
    ) as connection:
        return connection.execute(query).fetchone()[0]


def log_rows(server, table):
    def settled():
        time.sleep(0.3)  # For the requests that were in flight.
        return count(server, f"SELECT COUNT(*) FROM {table}")

    return settled


def grant_reads(server, people, agents_each=16, pages=4):
    """Each page is read again and again, and so is kept in memory."""
    requests = []
    for person in people:
        person.add_notes(samples.notes(50 * pages))
        for number in range(agents_each):
            agent = connected_agent(person, f"Reader {number}")
            held = {"user_id": person.id, "grant_id": granted(person, agent, SCOPE).id, "scope": SCOPE}
            path = f"/v1/agents/{agent.id}/grants/{held['grant_id']}/data?user_id={person.id}&scope={SCOPE}"
            cursor = None
            for page in range(pages):
                requests.append(
                    (page, f"{path}&cursor={cursor or 0}", f"Authorization: Bearer {agent.made.token}")
                )
                read = agent.read_user_data(**held, cursor=cursor)
                assert [note["title"] for note in read] == [f"Note {50 * page + n}" for n in range(50)]
                cursor = read.next_cursor
    # Ordered by page, so that neighbouring requests use different grants.
    spread = [request[1:] for request in sorted(requests, key=lambda request: request[0])]
    return Work(
        server.url,
        spread,
        lambda r: len(r.json()["data"]["items"]) == 50,
        log_rows(server, "grant_access_log"),
    )


def never_kept(reads):
    """The same grants, with pages that start at each of 100 items: far more of them than a worker keeps."""
    second_pages = reads.requests[len(reads.requests) // 4 : len(reads.requests) // 2]
    starts = [(*path.rsplit("=", 1), header) for path, header in second_pages]
    requests = [(f"{path}={int(at) + step}", header) for step in range(100) for path, at, header in starts]
    return replace(reads, requests=requests)


def share_views(server, owner, viewer, messages, links):
    """The payload and the page, each over the same links."""
    tokens = []
    for number in range(links):
        session = owner.create_session(f"Chat {number}")
        owner.append_messages(session.id, samples.chat(messages, number))
        tokens.append(owner.share(session.id).token)
    last_question, logged = f"Question {messages - 2}:", log_rows(server, "audit_log")
    bearer, cookie = f"Authorization: Bearer {viewer.token}", f"Cookie: {sign_in(server, viewer)}"
    return [
        Work(
            server.url,
            [(f"{prefix}/{token}", header) for token in tokens],
            lambda r: last_question in r.text,
            logged,
        )
        for prefix, header in (("/v1/share", bearer), ("/share", cookie))
    ]


def sign_in(server, account):
    with httpx.Client(base_url=server.url) as browser:
        browser.get("/accounts/login/")
        form = {
            "login": account.username,
            "password": account.password,
            "csrfmiddlewaretoken": browser.cookies["csrftoken"],
        }
        browser.post("/accounts/login/", data=form)
        return f"sessionid={browser.cookies['sessionid']}"
