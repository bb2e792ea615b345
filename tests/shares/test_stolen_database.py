"""What someone can open who holds a link's token and every row of the database."""

import base64
from contextlib import suppress

from django.apps import apps

from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Header, item_key, open_body, slot_key
from hashee_sdk.formats.primitives import derive
from shares.keys import BLOCK, Keyring, Token
from shares.models import KeyBlock, Share
from tests.shares.helpers import assistant, chat, http, session_with, user
from vault.models import Item


def every_value():
    return [value for model in apps.get_models() for row in model.objects.values_list() for value in row]


def opened_with(token_text):
    """Try every key that the token yields, and every stored run of 32 bytes, on every item."""
    token = Token.parse(token_text)
    blobs = [bytes(value) for value in every_value() if isinstance(value, bytes | memoryview)]
    keys = {
        token.secret,
        derive(token.secret, "share-wrap-key"),
        *(blob for blob in blobs if len(blob) == 32),
    }
    for share in Share.objects.all():
        keyring = Keyring(token, share.id)
        for blob in blobs:
            with suppress(HasheeError):
                keys.add(keyring.open_title(blob))
            with suppress(HasheeError):
                keys.update(keyring.open_blocks([(0, blob)], range(BLOCK)).values())
    found = set()
    for item in Item.objects.all():
        for key in keys:
            for slot in (key, slot_key(key, Header.decode(item.header).item_id)):
                with suppress(HasheeError):
                    body = open_body(item_key(slot, item.header), item.body)
                    found.add(body.get("title") or body["content"])
    return found


def test_an_old_token_opens_nothing_past_the_watermark_and_nothing_after_a_revoke(alice):
    session = session_with(alice, [{"role": "SYSTEM", "content": "rules"}, *chat(1)])
    token = alice.share(session).token
    alice.append_messages(session, [user("later"), assistant("still later")])
    session_with(alice, [user("elsewhere")], "Another")

    assert opened_with(token) == {"Fix the build", "question 1", "answer 1"}

    alice.revoke_share(session)
    assert opened_with(token) == set()
    assert not KeyBlock.objects.exists()

    alice.share(session)
    assert opened_with(token) == set()


def test_neither_token_nor_lent_key_nor_plaintext_is_stored(alice, bob):
    session = session_with(alice, chat(1))
    token, lent = alice.share(session).token, alice.session_key(session).removeprefix("hck_")
    http(bob).get(f"/share/{token}")
    alice.export_markdown(session)

    stored = b"\n".join(
        bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
        for value in every_value()
    )

    assert token[:8].encode() in stored
    for secret in map(bytes.fromhex, (token, lent)):
        for spelling in (secret, secret.hex()[:9].encode(), base64.b64encode(secret)[:40]):
            assert spelling not in stored
    assert b"question 1" not in stored
    assert b"Fix the build" not in stored
