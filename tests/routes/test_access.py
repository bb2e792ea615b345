"""Every route, as a stranger, another person, another agent, an auditor and an ordinary token."""

import pytest

from accounts.models import Agent, Relation, Token, User
from conversations.models import Session
from grants.models import GrantRequest, GrantScope, Wrap
from shares.models import Share
from tests import cast
from tests.routes import table
from tests.routes.world import all_routes, undone
from vault.models import Item

ALLOWED = {
    f"{method} {route}": who for route, methods in table.API.items() for method, who in methods.items()
} | table.PAGES


@pytest.fixture
def callers(alice, bob, auditor):
    bob.catch_up()
    auditor.catch_up()
    return {
        "S": {},
        "U": {"user": bob.user},
        "A": {"token": cast.agent_of(bob).made.token},
        "D": {"user": auditor.user},
        "O": {"token": cast.person(alice.user, full_access=False).token},
    }


def wants_a_login(response):
    return response.status_code == 302 and "login/" in response["Location"]


def succeeded(response):
    return response.status_code < 400 and not wants_a_login(response)


def things_of(world):
    owner = world.alice.user
    tables = (
        Item.objects.filter(owner=owner),
        Session.objects.filter(owner=owner),
        Relation.objects.filter(user=owner),
        Agent.objects.filter(maker=owner),
        User.objects.filter(id=owner.id),
        GrantRequest.objects.filter(user=owner),
        GrantScope.objects.filter(grant__user=owner),
        Wrap.objects.filter(item__owner=owner),
    )
    ends = (
        Share.objects.values_list("id", "watermark", "revoked_at"),
        Token.objects.filter(user=owner).values_list("id"),
    )
    return [sorted(map(repr, rows)) for rows in (*(each.values_list() for each in tables), *ends)]


def test_the_table_knows_every_route():
    found = set()
    for route, view in all_routes():
        if api := getattr(view, "cls", None):
            found |= {f"{method.upper()} {route}" for method in api.http_method_names if hasattr(api, method)}
        elif not route.startswith((*table.ADMIN, *(f"admin/{part}" for part in table.ADMIN_FRAME))):
            found.add(route)
    api = {key for key in ALLOWED if key not in table.PAGES}
    pages = {key.partition(" ")[2] for key in table.PAGES}
    assert found == api | pages | table.NEED_A_LOGIN | table.BEFORE_SIGNING_IN | {"admin/"}


def test_each_route_admits_only_those_it_should(world, callers):
    wrong = []
    for key, allowed in ALLOWED.items():
        with undone():
            call = world.call(*key.split(" "))
            rightful = ({"user": world.alice.user}, {"token": world.bot.made.token})
            if not any(try_once(call, caller) for caller in rightful):
                wrong.append(f"{key} refuses Alice and her agent too, so this shows nothing")
            before = things_of(world)
            for letter, caller in callers.items():
                with undone():
                    response = call.send(**caller)
                    if succeeded(response) != (letter in allowed) or response.status_code >= 500:
                        wrong.append(f"{key} gave {letter} a {response.status_code}")
                    if letter != "O" and things_of(world) != before:
                        wrong.append(f"{key} let {letter} change something of Alice's")
                    text = "" if response.streaming else response.content.decode()
                    leaked = [each for each in world.private if each in text and each not in call.path]
                    if leaked and letter != "O" and "<path:token>" not in key:
                        wrong.append(f"{key} showed {letter} {leaked}")
    assert not wrong, "\n".join(wrong)


def try_once(call, caller):
    with undone():
        return succeeded(call.send(**caller))


def test_account_pages_keep_out_all_but_the_signed_in_and_touch_nobody_else(world, callers):
    before = things_of(world)
    for route in table.NEED_A_LOGIN:
        for method in ("GET", "POST"):
            call = world.call(method, route)
            for letter, caller in callers.items():
                with undone():
                    response = call.send(**caller)
                    assert response.status_code < 500, (route, letter)
                    assert letter in table.BROWSERS or wants_a_login(response), (route, letter)
                    assert things_of(world) == before, (route, letter)


def test_open_pages_show_nothing_private(world):
    for route in table.BEFORE_SIGNING_IN:
        response = world.call("GET", route).send()
        assert response.status_code < 500, route
        assert not any(each in response.content.decode() for each in world.private), route


def test_the_admin_is_for_staff_and_auditors_see_only_their_part(world, callers, root):
    for route, for_auditors in {"admin/": True, **table.ADMIN}.items():
        call = world.call("GET", route)
        admitted = "".join(letter for letter, caller in callers.items() if succeeded(call.send(**caller)))
        assert admitted == "D" * for_auditors, route
        assert succeeded(call.send(user=root.user)), route
    for route, _ in all_routes():
        if route.startswith(tuple(table.ADMIN)):
            for letter in "SUAO":
                assert wants_a_login(world.call("POST", route).send(**callers[letter])), (route, letter)
