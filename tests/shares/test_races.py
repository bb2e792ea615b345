import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from shares.models import Share
from tests.shares.helpers import audit_rows, chat, contents, http, payload, session_with

pytestmark = pytest.mark.django_db(transaction=True)


def together(*jobs):
    start = threading.Barrier(len(jobs))

    def run(job):
        try:
            start.wait()
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_concurrent_creation_makes_one_link(alice):
    session = session_with(alice, chat(2))

    shares = together(*[lambda: alice.share(session)] * 6)

    assert len({share.token for share in shares}) == 1
    assert (Share.objects.count(), len(audit_rows())) == (1, 1)


@pytest.mark.parametrize("end", ["revoke_share", "delete_session"])
def test_no_view_succeeds_or_is_logged_after_the_link_has_ended(alice, bob, end):
    session = session_with(alice, chat(2))
    path = f"/v1/share/{alice.share(session).token}"
    warm, ended = threading.Semaphore(0), threading.Event()

    def read():
        served = 0
        while True:
            was_ended, response = ended.is_set(), http(bob).get(path)
            warm.release()
            if response.status_code != 200:
                assert response.json()["code"] == "SHARE_NOT_FOUND"
                return served
            assert not was_ended
            assert len(response.json()["data"]["messages"]) == 4
            served += 1

    def finish():
        for _ in range(12):
            warm.acquire()
        try:
            getattr(alice, end)(session)
        finally:
            ended.set()
        return 0

    served = sum(together(read, read, read, finish))

    assert served >= 12
    assert [row.action for row in audit_rows()] == ["CREATE", *["READ"] * served, "DELETE"]


def test_refreshing_amid_views_and_appends_loses_no_view_and_no_key(alice, bob):
    session = session_with(alice, chat(1))
    token = alice.share(session).token

    def write():
        for number in range(8):
            alice.send(session, f"more {number}")

    def read():
        for _ in range(8):
            ids = [message["id"] for message in payload(bob, token, roundLimit=50)["messages"]]
            assert ids == list(range(1, max(len(ids), 2) + 1))

    together(write, read, read, lambda: [alice.refresh_share(session) for _ in range(8)])

    share = alice.get_share(session)
    assert share.view_count == 16
    assert len(contents(payload(bob, token, roundLimit=50))) == share.message_watermark
