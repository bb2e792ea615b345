// The TypeScript side of tests/vectors.json; tests/formats/test_vectors.py is the other.

import assert from "node:assert/strict";
import { test } from "node:test";
import vectors from "../../tests/vectors.json";
import {
  boxScopeKeys,
  encodeConsent,
  makeTerm,
  scopeKeyOf,
  termOf,
  verifiedConsent,
  wrapIfCovered,
} from "./consent";
import {
  containerKey,
  decodeHeader,
  encodeHeader,
  itemFromWire,
  itemKey,
  itemToWire,
  maySpeak,
  openBody,
  openPrivate,
  type SealedItem,
  sealItem,
  slotKey,
  verifyItem,
  type WireItem,
} from "./items";
import { AgentKey, blindTag, newId, newVaultKey, shareToken, VaultKey } from "./keys";
import * as limits from "./limits";
import { b64, labelled, random, unb64, unseal } from "./primitives";
import { boxContentKey, encodeRelation, verifiedRelation } from "./relation";
import { SCOPES } from "./scopes";
import { foldTag } from "./tags";

const { keys } = vectors;
const vault = new VaultKey(keys.vault_key);
const agent = new AgentKey(keys.agent_key);
const pairKey = vault.pairKey(agent.public);

function each<T extends { name: string }>(title: string, cases: T[], check: (vector: T) => void): void {
  for (const vector of cases) test(`${title}: ${vector.name}`, () => check(vector));
}

const refused = (attempt: () => unknown) => assert.throws(attempt, { code: "VERIFICATION_FAILED" });

function signed(vector: { statement: string; signature: string }) {
  return [unb64(vector.statement), unb64(vector.signature), vault.public] as const;
}

function bodyOf(item: SealedItem) {
  const header = decodeHeader(item.header);
  return openBody(itemKey(slotKey(containerKey(vault, header), header.itemId), item.header), item.body);
}

function opened(wire: WireItem) {
  const item = itemFromWire(wire);
  const header = decodeHeader(item.header);
  verifyItem(item, header.writerId === keys.owner_id ? vault.public : agent.public);
  return [bodyOf(item), openPrivate(vault, header, item.private)];
}

function sealedNote(body: Record<string, unknown>) {
  const header = {
    ownerId: keys.owner_id,
    writerId: keys.owner_id,
    collection: "knowledge",
    itemId: newId(),
    timeMs: 1,
  };
  return sealItem(header, body, null, {
    container: vault.collectionKey("knowledge"),
    writer: vault,
    owner: vault.public,
  });
}

test("scopes and limits", () => {
  assert.deepEqual(
    [...SCOPES].map(([id, scope]) => [id, scope.collection, scope.ownSessionsOnly]),
    vectors.scopes,
  );
  assert.deepEqual({ ...limits }, vectors.limits);
});

test("framing", () => {
  assert.equal(b64(labelled("test", "é", 42, Uint8Array.of(0), "")), vectors.labelled);
});

test("derived keys", () => {
  const contentKey = vault.contentKey(keys.session_id, keys.agent_id);
  assert.deepEqual(vault.public.toWire(), keys.vault_public);
  assert.deepEqual(agent.public.toWire(), keys.agent_public);
  assert.equal(agent.public.fingerprint(keys.agent_id), keys.agent_fingerprint);
  assert.equal(b64(pairKey), keys.pair_key);
  assert.equal(b64(contentKey), keys.content_key);
  for (const box of [unb64(keys.session_box), boxContentKey(pairKey, keys.session_id, contentKey)]) {
    assert.deepEqual(unseal(pairKey, box, "session-box", keys.session_id), contentKey);
  }
  assert.equal(b64(shareToken(contentKey, unb64(keys.share_salt))), keys.share_token);
  assert.equal(vault.blindId("profile"), keys.blind_id_of_profile);
});

test("a key is read as people paste it, and a malformed one is refused", () => {
  assert.ok(new VaultKey(` ${keys.vault_key.toUpperCase()}\r\n`).public.equals(vault.public));
  assert.ok(!new VaultKey(newVaultKey()).public.equals(vault.public));
  for (const text of keys.malformed) assert.throws(() => new VaultKey(text), { code: "KEY_INVALID" });
});

test("tags", () => {
  for (const { tag, folded, blind } of vectors.tags) {
    assert.equal(foldTag(tag), folded);
    assert.equal(b64(blindTag(vault.tagKey("knowledge"), tag)), blind);
  }
});

each("an item opens, and seals again", vectors.items, (vector) => {
  const header = decodeHeader(unb64(vector.item.header));
  const writer = header.writerId === keys.owner_id ? vault : agent;
  const again = sealItem(header, vector.body, vector.private, {
    container: containerKey(vault, header),
    writer,
    owner: vault.public,
  });
  assert.equal(b64(encodeHeader(header)), vector.item.header);
  assert.deepEqual(opened(vector.item), [vector.body, vector.private]);
  assert.deepEqual(opened(itemToWire(again)), [vector.body, vector.private]);
  assert.notDeepEqual(decodeHeader(again.header).salt, header.salt);
});

test("half a surrogate pair is sealed as text that Python can read", () => {
  assert.deepEqual(bodyOf(sealedNote({ body: "a\ud83d" })), { body: "a\ufffd" });
});

test("an item past the limit is refused", () => {
  assert.throws(() => sealedNote({ body: "a".repeat(limits.ITEM_BYTES) }), { code: "PAYLOAD_TOO_LARGE" });
});

each("an altered header fails its signature and opens nothing", vectors.altered_headers, ({ item }) => {
  refused(() => verifyItem(itemFromWire(item), agent.public));
  refused(() => bodyOf(itemFromWire(item)));
});

each("a forged item is refused", vectors.forged_items, ({ item }) => refused(() => opened(item)));

each("a malformed header is refused", vectors.malformed_headers, ({ header }) =>
  refused(() => decodeHeader(unb64(header))),
);

test("relation", () => {
  const relation = {
    ownerId: keys.owner_id,
    agentId: keys.agent_id,
    agentName: vectors.relation.agent_name,
    agentKeys: agent.public,
  };
  assert.equal(b64(vault.sign(encodeRelation(relation))), vectors.relation.signature);
  assert.deepEqual(verifiedRelation(...signed(vectors.relation)), relation);
});

each("a forged relation is refused", vectors.forged_relations, (vector) =>
  refused(() => verifiedRelation(...signed(vector))),
);

test("consent", () => {
  const vector = vectors.consent;
  const consent = verifiedConsent(...signed(vector));
  assert.equal(b64(encodeConsent(consent)), vector.statement);
  for (const { id, duration_days, lookback_days, tags, box } of vector.scopes) {
    const blind = tags.map((tag) => blindTag(vault.tagKey("knowledge"), tag));
    assert.deepEqual(
      makeTerm(id, vector.issued_ms, duration_days, lookback_days, blind),
      termOf(consent, id),
    );
    const unboxed = (sealed: Uint8Array) => unseal(pairKey, sealed, "scope-box", vector.grant_id, id);
    assert.deepEqual(unboxed(boxScopeKeys(vault, consent, id, tags)), unboxed(unb64(box)));
  }
  const scopeKey = scopeKeyOf(vault, consent, "knowledge:read");
  const term = termOf(consent, "knowledge:read");
  const ours = wrapIfCovered(vault, consent, term, scopeKey, unb64(vector.wrapped_header), vector.issued_ms);
  assert.ok(ours);
  for (const envelope of [ours, unb64(vector.envelope)]) {
    assert.equal(b64(unseal(scopeKey, envelope, "wrap")), vector.wrapped_key);
  }
});

each("a forged consent is refused", vectors.forged_consents, (vector) =>
  refused(() => verifiedConsent(...signed(vector))),
);

each("a key is wrapped only where the consent covers it", vectors.coverage, (vector) => {
  const consent = verifiedConsent(...signed(vector));
  const [term] = consent.terms;
  assert.ok(term);
  const envelope = wrapIfCovered(vault, consent, term, random(32), unb64(vector.header), vector.now_ms);
  assert.equal(envelope !== null, vector.covered);
});

each("who may speak in which voice", vectors.speakers, ({ header, may }) => {
  assert.equal(maySpeak(decodeHeader(unb64(header))), may);
});
