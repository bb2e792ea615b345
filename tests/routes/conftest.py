import pytest

from tests.routes.world import World


@pytest.fixture
def world(alice, bot):
    return World(alice, bot)
