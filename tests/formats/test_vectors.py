"""The Python side of tests/vectors.json; web/formats/vectors.test.ts is the other."""

import json
from pathlib import Path

import pytest

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.consent import Consent, ScopeKeys, Term, unwrap, wrap_if_covered
from hashee_sdk.formats.items import (
    Header,
    SealedItem,
    container_key,
    item_key,
    open_body,
    open_private,
    slot_key,
)
from hashee_sdk.formats.keys import AgentKey, VaultKey, blind_tag, fold_tag, share_token
from hashee_sdk.formats.primitives import b64, labelled, unb64
from hashee_sdk.formats.relation import Relation, open_content_key
from hashee_sdk.scopes import SCOPES

VECTORS = json.loads((Path(__file__).parents[1] / "vectors.json").read_text(encoding="utf-8"))
KEYS = VECTORS["keys"]
VAULT, AGENT = VaultKey(KEYS["vault_key"]), AgentKey(KEYS["agent_key"])


def each(group):
    return pytest.mark.parametrize("case", VECTORS[group], ids=lambda case: case["name"])


def refused():
    return pytest.raises(HasheeError, match="VERIFICATION_FAILED")


def signed(case):
    return unb64(case["statement"]), unb64(case["signature"]), VAULT.public


def body_of(item):
    header = Header.decode(item.header)
    return open_body(item_key(slot_key(container_key(VAULT, header), header.item_id), item.header), item.body)


def opened(wire):
    item = SealedItem.from_wire(wire)
    header = Header.decode(item.header)
    item.verify(VAULT.public if header.writer_id == KEYS["owner_id"] else AGENT.public)
    return body_of(item), open_private(VAULT, header, item.private)


def test_scopes_and_limits():
    assert [[s.id, s.collection, s.own_sessions_only] for s in SCOPES.values()] == VECTORS["scopes"]
    assert {name: getattr(limits, name) for name in VECTORS["limits"]} == VECTORS["limits"]


def test_framing():
    assert b64(labelled("test", "é", 42, b"\0", "")) == VECTORS["labelled"]


def test_derived_keys():
    content_key = VAULT.content_key(KEYS["session_id"], KEYS["agent_id"])
    pair_key = AGENT.pair_key(VAULT.public)
    assert VAULT.public.to_wire() == KEYS["vault_public"]
    assert AGENT.public.to_wire() == KEYS["agent_public"]
    assert AGENT.public.fingerprint(KEYS["agent_id"]) == KEYS["agent_fingerprint"]
    assert b64(pair_key) == KEYS["pair_key"]
    assert b64(content_key) == KEYS["content_key"]
    assert open_content_key(pair_key, KEYS["session_id"], unb64(KEYS["session_box"])) == content_key
    assert b64(share_token(content_key, unb64(KEYS["share_salt"]))) == KEYS["share_token"]
    assert VAULT.blind_id("profile") == KEYS["blind_id_of_profile"]


@pytest.mark.parametrize("text", KEYS["malformed"])
def test_a_malformed_key_is_refused(text):
    with pytest.raises(HasheeError, match="KEY_INVALID"):
        VaultKey(text)


@pytest.mark.parametrize("case", VECTORS["tags"])
def test_tags(case):
    assert fold_tag(case["tag"]) == case["folded"]
    assert b64(blind_tag(VAULT.tag_key("knowledge"), case["tag"])) == case["blind"]


@each("items")
def test_an_item_opens(case):
    assert opened(case["item"]) == (case["body"], case["private"])
    assert b64(Header.decode(unb64(case["item"]["header"])).encode()) == case["item"]["header"]


def test_the_vectors_alter_every_header_field():
    assert {case["name"] for case in VECTORS["altered_headers"]} == set(Header._fields)


@each("altered_headers")
def test_an_altered_header_fails_its_signature_and_opens_nothing(case):
    item = SealedItem.from_wire(case["item"])
    with refused():
        item.verify(AGENT.public)
    with refused():
        body_of(item)


@each("forged_items")
def test_a_forged_item_is_refused(case):
    with refused():
        opened(case["item"])


@each("malformed_headers")
def test_a_malformed_header_is_refused(case):
    with refused():
        Header.decode(unb64(case["header"]))


def test_relation():
    case = VECTORS["relation"]
    relation = Relation(KEYS["owner_id"], KEYS["agent_id"], case["agent_name"], AGENT.public)
    assert b64(relation.encode()) == case["statement"]
    assert Relation.verified(*signed(case)) == relation


@each("forged_relations")
def test_a_forged_relation_is_refused(case):
    with refused():
        Relation.verified(*signed(case))


def test_consent():
    case = VECTORS["consent"]
    consent = Consent.verified(*signed(case))
    assert b64(consent.encode()) == case["statement"]
    for scope, term in zip(case["scopes"], consent.terms, strict=True):
        tags = [blind_tag(VAULT.tag_key("knowledge"), tag) for tag in scope["tags"]]
        assert term == Term.of(
            scope["id"], case["issued_ms"], scope["duration_days"], scope["lookback_days"], tags
        )
        unboxed = ScopeKeys.unbox(
            AGENT.pair_key(VAULT.public), case["grant_id"], scope["id"], unb64(scope["box"])
        )
        assert unboxed == ScopeKeys.of(VAULT, consent, scope["id"], scope["tags"])
    scope_key = VAULT.scope_key(consent.digest, "knowledge:read")
    assert b64(unwrap(scope_key, unb64(case["envelope"]))) == case["wrapped_key"]


@each("forged_consents")
def test_a_forged_consent_is_refused(case):
    with refused():
        Consent.verified(*signed(case))


@each("coverage")
def test_a_key_is_wrapped_only_where_the_consent_covers_it(case):
    consent = Consent.verified(*signed(case))
    envelope = wrap_if_covered(
        VAULT, consent, consent.terms[0], bytes(32), unb64(case["header"]), case["now_ms"]
    )
    assert (envelope is not None) == case["covered"]


@each("speakers")
def test_who_may_speak_in_which_voice(case):
    assert Header.decode(unb64(case["header"])).may_speak == case["may"]
