"""The cast: an owner, a colleague, an agent, another agent, an auditor and an admin."""

import os
import re

import pytest
from django.contrib.auth.models import Group, Permission
from django.test import TransactionTestCase
from django.utils import translation
from hypothesis import settings as hypothesis_settings

from tests import cast, guards
from tests.servers import SHARED, Server

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With HASHEE_TEST_STRICT, as in CI, no test may be skipped for want of a program."""
    report = yield
    if (
        report.skipped
        and os.environ.get("HASHEE_TEST_STRICT")
        and re.search("not on PATH|not installed", str(report.longrepr))
    ):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(autouse=True, scope="session")
def _flush_past_the_guards():
    """Tests that commit (`transactional_db`) end by emptying every table, the logs too."""
    flush = TransactionTestCase._fixture_teardown

    def flush_unguarded(case):
        # A migration made the Auditors group, so it has to be put back.
        allowed = list(Permission.objects.filter(group__name="Auditors").values_list("codename", flat=True))
        with guards.lifted():
            flush(case)
        Group.objects.create(name="Auditors").permissions.set(Permission.objects.filter(codename__in=allowed))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", flush_unguarded)
        yield


@pytest.fixture(autouse=True)
def _own_config(tmp_path_factory, monkeypatch):
    """No test sees a developer's login or keyring, or another test's pins."""
    for name in ("HASHEE_URL", "HASHEE_TOKEN", "HASHEE_VAULT_KEY", "HASHEE_AGENT_TOKEN", "HASHEE_AGENT_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HASHEE_CONFIG_DIR", str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture(autouse=True)
def _in_english():
    """A request in this process leaves its language active."""
    with translation.override("en"):
        yield


@pytest.fixture
def alice(db):
    return cast.person(username="alice", display_name="Alice")


@pytest.fixture
def bob(db):
    return cast.person(username="bob")


@pytest.fixture
def bot(alice):
    return cast.agent_of(alice, "DemoBot")


@pytest.fixture
def other_bot(alice):
    return cast.agent_of(alice, "OtherBot")


@pytest.fixture
def auditor(db):
    client = cast.person(username="audrey", is_staff=True)
    client.user.groups.add(Group.objects.get(name="Auditors"))
    return client


@pytest.fixture
def root(db):
    return cast.person(username="root", is_staff=True, is_superuser=True)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for all tests that need no other. Each makes its own people: `server.account()`."""
    with Server(tmp_path_factory.mktemp("server"), HASHEE_RATE_LIMIT="0") as running:
        yield running


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED
