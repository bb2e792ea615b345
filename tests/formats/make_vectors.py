"""Writes tests/vectors.json. Run it only when a format changes: `python -m tests.formats.make_vectors`.

Bytes are base64. Whether a consent covers a header is stated here, never computed.
"""

import json
from pathlib import Path

from hashee_sdk import limits
from hashee_sdk.formats.consent import DAY_MS, Consent, ScopeKeys, Term, wrap_if_covered
from hashee_sdk.formats.items import Header, container_key, item_key, seal_item, slot_key
from hashee_sdk.formats.keys import AgentKey, VaultKey, blind_tag, fold_tag, share_token
from hashee_sdk.formats.primitives import b64, frame, labelled, unframe
from hashee_sdk.formats.relation import Relation, box_content_key
from hashee_sdk.scopes import SCOPES

VAULT_KEY, AGENT_KEY = "hvk_" + "01" * 32, "hak_" + "02" * 32
VAULT, AGENT, STRANGER = VaultKey(VAULT_KEY), AgentKey(AGENT_KEY), AgentKey("hak_" + "03" * 32)
OWNER, BOT, OTHER, ITEM, SESSION, GRANT = (f"00000000-0000-4000-8000-00000000000{n}" for n in range(1, 7))
NOW = 1_800_000_000_000
SALT = bytes(range(16))
WORK, HOME = (blind_tag(VAULT.tag_key("knowledge"), tag) for tag in ("work", "home"))
NOTE = Header(OWNER, "knowledge", ITEM, OWNER, NOW - 1, tags=(WORK,), salt=SALT)
MESSAGE = Header(OWNER, "conversations", ITEM, BOT, NOW - 1, SESSION, BOT, "ASSISTANT", salt=SALT)
TAGS = [
    "work",
    " #Work\n",
    "##a#",
    "Straße",
    "ẞ",
    "ΟΔΟΣ",
    "İ",
    "ｗｏｒｋ",
    "e\u0301",
    "工作",
    "\ufeffx",
    "ǅ",
    "🙂",
]


def sealed(header, body, private=None):
    writer = VAULT if header.writer_id == OWNER else AGENT
    container = container_key(VAULT, header)
    return seal_item(header, body, private, container=container, writer=writer, owner=VAULT.public)


def flipped(data, at=-1):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def keys():
    content_key = VAULT.content_key(SESSION, BOT)
    return {
        "vault_key": VAULT_KEY,
        "agent_key": AGENT_KEY,
        "owner_id": OWNER,
        "agent_id": BOT,
        "session_id": SESSION,
        "vault_public": VAULT.public.to_wire(),
        "agent_public": AGENT.public.to_wire(),
        "agent_fingerprint": AGENT.public.fingerprint(BOT),
        "pair_key": VAULT.pair_key(AGENT.public),
        "content_key": content_key,
        "session_box": box_content_key(VAULT.pair_key(AGENT.public), SESSION, content_key),
        "share_salt": SALT,
        "share_token": share_token(content_key, SALT),
        "blind_id_of_profile": VAULT.blind_id("profile"),
        "malformed": ["", AGENT_KEY, VAULT_KEY[:-1], VAULT_KEY + "0", VAULT_KEY[:-1] + "g"],
    }


def items():
    cases = [
        ("a note", NOTE, {"kind": "note", "title": "周报 🙂", "body": 'a\n"b"\0', "tags": ["work"]}, {}),
        ("an agent's message", MESSAGE, {"content": "Done."}, {"thinkingContent": "Hm."}),
    ]
    return [
        {"name": name, "item": sealed(header, body, private).to_wire(), "body": body, "private": private}
        for name, header, body, private in cases
    ]


def altered_headers():
    """Each must fail the signature check and, apart from that, give a key that opens nothing."""
    item = sealed(MESSAGE._replace(tags=(WORK,)), {"content": "Done."}, {"thinkingContent": "Hm."})
    header = Header.decode(item.header)
    changes = dict.fromkeys(["owner_id", "item_id", "writer_id", "session_id", "agent_id"], OTHER) | {
        "collection": "knowledge",
        "time_ms": NOW,
        "role": "USER",
        "tags": (HOME,),
        "salt": flipped(header.salt),
        "private_digest": b"",
    }
    return [
        {"name": field, "item": item._replace(header=header._replace(**{field: value}).encode()).to_wire()}
        for field, value in changes.items()
    ]


def forged_items():
    item, other = (sealed(MESSAGE, {"content": text}, {"thinkingContent": text}) for text in "ab")
    container = container_key(VAULT, MESSAGE)
    stranger = seal_item(MESSAGE, {}, None, container=container, writer=STRANGER, owner=VAULT.public)
    elsewhere = sealed(MESSAGE._replace(item_id=OTHER), {}, {"thinkingContent": "not this item's"})
    cases = {
        "a swapped ciphertext": item._replace(body=other.body),
        "a flipped ciphertext bit": item._replace(body=flipped(item.body)),
        "another format version": item._replace(body=flipped(item.body, 0)),
        "an empty ciphertext": item._replace(body=b""),
        "a swapped signature": item._replace(signature=other.signature),
        "a flipped signature bit": item._replace(signature=flipped(item.signature, 0)),
        "a short signature": item._replace(signature=item.signature[:-1]),
        "a stranger's signature": stranger,
        "a swapped private part": item._replace(private=other.private),
        "another item's private part": item._replace(private=elsewhere.private),
        "a dropped private part": item._replace(private=None),
        "a body that is no object": sealed(MESSAGE, ["a"]),
    }
    return [{"name": name, "item": forgery.to_wire()} for name, forgery in cases.items()]


def malformed_headers():
    parts = unframe(NOTE.encode())

    def changed(at, value):
        return frame(*parts[:at], value, *parts[at + 1 :])

    cases = {
        "nothing": b"",
        "cut short": NOTE.encode()[:-1],
        "a trailing byte": NOTE.encode() + b"\0",
        "a missing field": frame(*parts[:-1]),
        "an extra field": frame(*parts, b""),
        "another version": changed(0, "hashee/v2/header"),
        "another purpose": changed(0, "hashee/v1/consent"),
        "text that is no UTF-8": changed(1, b"\xff"),
        "a cut tag": changed(9, WORK[:-1]),
        "a short salt": changed(10, SALT[:-1]),
    } | {f"the time {time!r}": changed(5, time) for time in ("", "01", "-1", "1e3", "1\n", "٣", "9" * 15)}
    return [{"name": name, "header": header} for name, header in cases.items()]


def consent_of(*terms):
    return Consent(OWNER, GRANT, BOT, AGENT.public, NOW, terms)


def signed(statement, signer=VAULT):
    return {"statement": statement, "signature": signer.sign(statement)}


def consent():
    asked = [
        ("knowledge:read", 30, 30, ["Work", "home", "work"]),
        ("conversations:read", 7, 3, []),
        ("contacts:read", 0, 7, []),
        ("conversations:read.all", -1, 36_500, []),
        ("profile:read", 365, 365, []),
    ]
    tag_key = VAULT.tag_key("knowledge")
    made = consent_of(
        *(Term.of(s, NOW, days, back, [blind_tag(tag_key, t) for t in tags]) for s, days, back, tags in asked)
    )
    pair_key = VAULT.pair_key(AGENT.public)
    note = sealed(NOTE, {})
    scope_key = VAULT.scope_key(made.digest, "knowledge:read")
    return signed(made.encode()) | {
        "grant_id": GRANT,
        "issued_ms": NOW,
        "scopes": [
            {
                "id": scope,
                "duration_days": days,
                "lookback_days": back,
                "tags": tags,
                "box": ScopeKeys.of(VAULT, made, scope, tags).box(pair_key, GRANT, scope),
            }
            for scope, days, back, tags in asked
        ],
        "wrapped_header": note.header,
        "wrapped_key": item_key(slot_key(container_key(VAULT, NOTE), ITEM), note.header),
        "envelope": wrap_if_covered(VAULT, made, made.terms[0], scope_key, note.header, NOW),
    }


def forged_statements(statement, widened, other_purpose):
    cases = {
        "signed by the agent": signed(statement, AGENT),
        "altered after signing": signed(statement) | {"statement": widened},
        "unsigned": {"statement": statement, "signature": b""},
        "signed for another purpose": signed(other_purpose),
        "cut short": signed(statement[:-1]),
    }
    return [{"name": name} | case for name, case in cases.items()]


def coverage():
    notes, once = Term.of("knowledge:read", NOW, 30, 30), Term.of("knowledge:read", NOW, 0, 7)
    work, forever = notes._replace(tags=(WORK,)), Term.of("knowledge:read", NOW, -1, 7)
    own, every = (Term.of(scope, NOW, 7, 7) for scope in ("conversations:read", "conversations:read.all"))
    contacts, public, full = (
        Term.of(s, NOW, 1, 1) for s in ("contacts:read", "profile:read", "profile:read.full")
    )
    week_ago = NOW - 7 * DAY_MS
    cases = [
        ("a note", notes, NOTE, NOW, True),
        ("an old note", notes, NOTE._replace(time_ms=0), NOW, True),
        ("a later note", notes, NOTE._replace(time_ms=NOW + DAY_MS), NOW + DAY_MS, True),
        ("the last moment", notes, NOTE, NOW + 30 * DAY_MS - 1, True),
        ("the end itself", notes, NOTE, NOW + 30 * DAY_MS, False),
        ("a permanent scope, much later", forever, NOTE, NOW + 9_000 * DAY_MS, True),
        ("another person's note", notes, NOTE._replace(owner_id=OTHER), NOW, False),
        ("a contact, under notes", notes, NOTE._replace(collection="contacts"), NOW, False),
        ("a message, under notes", notes, MESSAGE, NOW, False),
        ("a contact", contacts, NOTE._replace(collection="contacts"), NOW, True),
        ("the private profile", full, NOTE._replace(collection="profile"), NOW, True),
        ("the private profile, under the public", public, NOTE._replace(collection="profile"), NOW, False),
        ("no collection, under an unsealed scope", public, NOTE._replace(collection=""), NOW, False),
        ("a consented tag", work, NOTE, NOW, True),
        ("a consented tag among others", work, NOTE._replace(tags=(HOME, WORK)), NOW, True),
        ("another tag", work, NOTE._replace(tags=(HOME,)), NOW, False),
        ("no tag", work, NOTE._replace(tags=()), NOW, False),
        ("one-time, written at approval", once, NOTE._replace(time_ms=NOW), NOW, True),
        ("one-time, written later", once, NOTE._replace(time_ms=NOW + 1), NOW + 2, False),
        ("one-time, a day on", once, NOTE, NOW + DAY_MS, False),
        ("this agent's session", own, MESSAGE, NOW, True),
        ("another agent's session", own, MESSAGE._replace(agent_id=OTHER), NOW, False),
        ("an imported session", own, MESSAGE._replace(agent_id=""), NOW, False),
        ("another agent's session, under all", every, MESSAGE._replace(agent_id=OTHER), NOW, True),
        ("an imported session, under all", every, MESSAGE._replace(agent_id=""), NOW, True),
        ("the start of the look-back", own, MESSAGE._replace(time_ms=week_ago), NOW, True),
        ("just before the look-back", own, MESSAGE._replace(time_ms=week_ago - 1), NOW, False),
        ("a tool result", every, MESSAGE._replace(role="TOOL"), NOW, True),
        ("a system prompt", every, MESSAGE._replace(role="SYSTEM"), NOW, False),
        ("a session's title", every, MESSAGE._replace(role="TITLE"), NOW, False),
    ]
    return [
        {"name": name, "header": header.encode(), "now_ms": now, "covered": covered}
        | signed(consent_of(term).encode())
        for name, term, header, now, covered in cases
    ]


def speakers():
    cases = [
        (OWNER, "USER", True),
        (OWNER, "TITLE", True),
        (BOT, "ASSISTANT", True),
        (BOT, "TOOL", True),
        (BOT, "SYSTEM", True),
        (BOT, "USER", False),
        (BOT, "TITLE", False),
        (BOT, "", False),
        (OTHER, "ASSISTANT", False),
    ]
    names = {OWNER: "the owner", BOT: "the agent", OTHER: "another agent"}
    return [
        {
            "name": f"{names[writer]} as {role!r}",
            "header": MESSAGE._replace(writer_id=writer, role=role).encode(),
            "may": may,
        }
        for writer, role, may in cases
    ]


def vectors():
    relation = Relation(OWNER, BOT, "小助手", AGENT.public)
    narrow, wide = (consent_of(Term.of("knowledge:read", NOW, days, 7)).encode() for days in (7, -1))
    unknown = consent_of(Term("everything:read", 0, False, 0, ())).encode()
    return {
        "scopes": [[s.id, s.collection, s.own_sessions_only] for s in SCOPES.values()],
        "limits": {name: getattr(limits, name) for name in ("MIB", "ITEM_BYTES", "IMAGE_BYTES", "TAGS")},
        "labelled": labelled("test", "é", 42, b"\0", ""),
        "keys": keys(),
        "tags": [
            {"tag": tag, "folded": fold_tag(tag), "blind": blind_tag(VAULT.tag_key("knowledge"), tag)}
            for tag in TAGS
        ],
        "items": items(),
        "altered_headers": altered_headers(),
        "forged_items": forged_items(),
        "malformed_headers": malformed_headers(),
        "relation": signed(relation.encode()) | {"agent_name": relation.agent_name},
        "forged_relations": forged_statements(
            relation.encode(), relation._replace(agent_keys=STRANGER.public).encode(), narrow
        ),
        "consent": consent(),
        "forged_consents": [
            *forged_statements(narrow, wide, relation.encode()),
            {"name": "an unknown scope"} | signed(unknown),
        ],
        "coverage": coverage(),
        "speakers": speakers(),
    }


if __name__ == "__main__":
    text = json.dumps(vectors(), default=b64, ensure_ascii=False, indent=1)
    (Path(__file__).parents[1] / "vectors.json").write_text(text + "\n", encoding="utf-8")
