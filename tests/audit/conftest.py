import pytest
from django.test import Client

from audit import sealing
from tests.audit.helpers import read
from tests.cast import refused
from tests.servers import granted


@pytest.fixture
def grant(alice, bot):
    """Sealed, with four rows: granted, two reads and a denial."""

    alice.add_notes([{"title": "Plans", "body": "Sell the house."}])
    made = granted(alice, bot, {"id": "knowledge:read", "duration_days": 30})
    read(bot, alice, made)
    read(bot, alice, made)
    with refused("SCOPE_NOT_GRANTED"):
        read(bot, alice, made, "contacts:read")
    sealing.seal_pending()
    return made


@pytest.fixture
def browser_of():
    def signed_in(person):
        browser = Client()
        browser.force_login(person.user)
        return browser

    return signed_in
