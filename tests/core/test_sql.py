"""Prepared statements keep the rules of Django's transactions, on both databases."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest
from django.db import IntegrityError, transaction

from core import sql
from events.models import Mailbox

INSERT = sql.Prepared("INSERT INTO events_mailbox (recipient_id, last_number) VALUES (%s, %s)")
NUMBER = sql.Prepared("SELECT last_number FROM events_mailbox WHERE recipient_id = %s")


def test_statements_run_in_order_and_each_gives_its_rows(transactional_db):
    key = uuid4()
    with transaction.atomic():
        assert sql.together((NUMBER, key), (INSERT, key, 2**40), (NUMBER, key)) == [[], [], [(2**40,)]]
    assert Mailbox.objects.get().last_number == 2**40


def test_a_failure_rolls_back_all_that_went_with_it_and_spares_the_connection(transactional_db):
    key = uuid4()
    with pytest.raises(IntegrityError), transaction.atomic():
        sql.together((INSERT, key, 1), (INSERT, key, 2), (NUMBER, key))
    assert sql.rows(NUMBER, key) == []


def test_a_transaction_that_a_prepared_statement_opened_can_be_rolled_back(transactional_db):
    with transaction.atomic():
        sql.run(INSERT, uuid4(), 1)
        transaction.set_rollback(True)
    assert not Mailbox.objects.exists()


def test_values_come_back_as_they_went(db):
    moment, large = datetime(2027, 1, 2, 3, 4, 5, 6, UTC), bytes(range(256)) * 40_000
    [(time, data, text, nothing)] = sql.rows(
        sql.Prepared("SELECT %s, %s, %s, %s"), moment, large, "你好 %s", None
    )
    assert (sql.as_time(time), data, text, nothing) == (moment, large, "你好 %s", None)


def test_a_commit_that_goes_along_keeps_all_or_nothing(transactional_db):
    key = uuid4()
    with pytest.raises(IntegrityError), transaction.atomic():
        sql.together((INSERT, key, 1), (INSERT, key, 2), commit=True)
    with transaction.atomic():
        assert sql.together((INSERT, key, 3), (NUMBER, key), commit=True) == [[], [(3,)]]
    assert Mailbox.objects.get().last_number == 3


def test_an_inner_block_cannot_commit_the_outer_one(transactional_db):
    with transaction.atomic():
        with transaction.atomic():
            sql.together((INSERT, uuid4(), 1), commit=True)
        transaction.set_rollback(True)
    assert not Mailbox.objects.exists()
