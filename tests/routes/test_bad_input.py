"""No input gives a 500. Valid requests are spoilt one value at a time, which gets past the first check."""

import copy
import http.client
import json
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

import pytest
import schemathesis
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hashee_sdk import HasheeError, limits
from hashee_sdk.formats.consent import Consent, unwrap
from hashee_sdk.formats.items import Header, open_body
from hashee_sdk.formats.keys import VaultKey, new_vault_key
from hashee_sdk.formats.primitives import labelled
from hashee_sdk.formats.relation import Relation
from tests.routes.world import CALLS, Call, undone

SIGNER = VaultKey(new_vault_key())
NASTY = [
    None,
    True,
    -1,
    2**63,
    1e308,
    "",
    "\x00",
    "é" * 300,
    "AAAA",
    "0001-01-01T00:00:00+23:59",
    [],
    [[]],
    {},
    {"\x00": 1},
]


def spoilt(value):
    """Each copy of a JSON value in which one part is nasty."""
    yield from NASTY
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for part in spoilt(value[key]):
            changed = copy.copy(value)
            changed[key] = part
            yield changed


def token_for(call, world):
    with undone():
        return (
            world.bot.made.token
            if call.send(token=world.alice.token).status_code == 403
            else world.alice.token
        )


@pytest.mark.slow
def test_no_spoilt_value_breaks_a_route(world):
    broken = []
    for key in CALLS:
        with undone():
            call = world.call(*key.split(" "))
            token, (path, _, query) = token_for(call, world), call.path.partition("?")
            variants = [{"body": body} for body in spoilt(call.body)] if call.body else []
            for name, _ in parse_qsl(query):
                variants += [
                    {"path": f"{path}?{urlencode(dict(parse_qsl(query)) | {name: each})}"} for each in NASTY
                ]
            for variant in variants:
                try:
                    with undone():
                        assert call.send(token=token, **variant).status_code < 500
                except Exception as error:
                    broken.append(f"{key}: {error!r:.100} for {variant!r:.300}")
    assert not broken, "\n".join(broken)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(world):
    schema = schemathesis.openapi.from_dict(Client().get("/v1/schema").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 50
    for operation in operations:
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        @given(case=cases, as_agent=st.booleans())
        def attempt(case, as_agent):
            path = case.path.format(**world.values)
            body = case.body if isinstance(case.body, dict | list | str | int | float) else None
            query = (
                urlencode(case.query or {}, doseq=True, errors="replace")
                if isinstance(case.query, dict)
                else ""
            )
            with undone():
                response = Call(case.method, f"{path}?{query}", body).send(
                    token=world.bot.made.token if as_agent else world.alice.token
                )
            assert response.status_code < 500

        attempt()


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        (b'{"name": ', "INVALID_REQUEST", "not JSON"),
        (b"\xff\xfe", "INVALID_REQUEST", "not JSON"),
        (b"[" * 100_000, "INVALID_REQUEST", "not JSON"),
        (b"[]", "INVALID_REQUEST", "body: "),
        (b"", "INVALID_REQUEST", "name: "),
    ],
    ids=["cut short", "not UTF-8", "deep", "a list", "empty"],
)
def test_a_broken_body_gets_one_clear_message(alice, body, code, words):
    response = Client().post(
        "/v1/agents", body, "application/json", headers={"Authorization": f"Bearer {alice.token}"}
    )
    assert (response.status_code, response.json()["code"]) == (400, code)
    assert words in response.json()["message"]


def test_an_oversized_body_is_refused_by_its_length_alone(server):
    account = server.account()
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=20)
    headers = {"Authorization": f"Bearer {account.token}", "Content-Length": str(limits.REQUEST_BYTES + 1)}
    connection.request("POST", "/v1/agents", headers=headers)
    assert json.load(connection.getresponse())["code"] == "PAYLOAD_TOO_LARGE"


_PARTS = st.lists(
    st.binary(max_size=20) | st.sampled_from([b"", b"0", b"1", bytes(16), b"knowledge:read"]), max_size=12
)


@given(parts=_PARTS, raw=st.binary(max_size=120))
def test_the_format_parsers_refuse_noise_with_one_error(parts, raw):
    def signed(parse, purpose):
        statement = labelled(purpose, *parts)
        return parse(statement, SIGNER.sign(statement), SIGNER.public)

    for attempt in (
        lambda: Header.decode(labelled("header", *parts)),
        lambda: signed(Consent.verified, "consent"),
        lambda: signed(Relation.verified, "relation"),
    ):
        with suppress(HasheeError):
            assert attempt().encode() in {
                labelled(purpose, *parts) for purpose in ("header", "consent", "relation")
            }
    for refused in (
        lambda: Header.decode(raw),
        lambda: open_body(bytes(32), b"\x01" + raw),
        lambda: unwrap(bytes(32), raw),
    ):
        with pytest.raises(HasheeError, match="VERIFICATION_FAILED"):
            refused()
