"""A long session or a whole vault goes a batch at a time."""

from contextlib import contextmanager
from unittest import mock
from uuid import UUID

import pytest
from django.db import OperationalError

from hashee_sdk import limits
from portal import workflows
from tests.cast import refused
from tests.grants.helpers import KNOWLEDGE, note, read
from tests.servers import granted
from tests.shares.helpers import audit_rows, chat, payload, session_with
from vault import services
from vault.models import Item


@pytest.fixture
def session(alice, bob, monkeypatch):
    alice.add_notes(note(str(number)) for number in range(5))
    bob.add_notes([note("Bob's")])
    session_id = session_with(alice, chat(5))
    monkeypatch.setattr(limits, "BATCH_ITEMS", 4)
    return session_id


def test_no_transaction_erases_much_of_a_long_session(alice, session):
    erased, erase = [], services.erase
    with mock.patch.object(services, "erase", lambda *arguments: erased.append(erase(*arguments))):
        alice.delete_session(session)
    assert erased == [4, 4, 3]
    assert (alice.sessions(), len(alice.notes())) == ([], 5)


def test_nothing_of_someone_elses_session_is_erased(alice, bob, session):
    with refused("FORBIDDEN"):
        bob.delete_session(session)
    assert len(alice.messages(session)) == 10


@contextmanager
def cut_short():
    """The process dies after the last batch."""
    erase_most = services.erase_most

    def then_fail(*arguments):
        erase_most(*arguments)
        raise OperationalError

    with mock.patch.object(services, "erase_most", then_fail), pytest.raises(OperationalError):
        yield


def test_a_deletion_that_is_cut_short_has_ended_the_link_and_can_be_finished(alice, bob, session):
    token = alice.share(session).token
    with cut_short():
        workflows.delete_session(actor=alice.actor, session_id=UUID(session))
    with refused("SHARE_NOT_FOUND"):
        payload(bob, token)
    assert len(alice.messages(session)) == 2
    alice.delete_session(session)
    assert alice.sessions() == []


def test_a_reset_that_is_cut_short_is_logged_has_ended_access_and_can_be_finished(alice, bob, bot, session):
    grant = granted(alice, bot, KNOWLEDGE)
    with cut_short():
        workflows.reset_vault(actor=alice.actor)
    with refused("GRANT_REVOKED"):
        read(bot, grant)
    assert (bot.users(), audit_rows("vault")[-1].action) == ([], "UPDATE")
    assert (Item.objects.filter(owner=alice.user).count(), len(alice.sessions())) == (5, 2)

    workflows.reset_vault(actor=alice.actor)
    assert [str(item.owner_id) for item in Item.objects.all()] == [bob.id]
