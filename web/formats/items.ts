// The sealed item: a header in the clear, a body, an optional private part, and the writer's signature.

import { forged, HasheeError } from "./errors";
import { type Identity, type PublicKeys, TAG_BYTES, type VaultKey } from "./keys";
import { ITEM_BYTES, MIB } from "./limits";
import {
  type Bytes,
  b64,
  concat,
  derive,
  digest,
  EMPTY,
  equal,
  labelled,
  Reader,
  random,
  SEAL_OVERHEAD,
  seal,
  sodium,
  unb64,
  unseal,
  unutf8,
  utf8,
} from "./primitives";
import { CONVERSATIONS } from "./scopes";

/** The only messages that a grant, a link or an export can carry. */
export const DISCLOSED_ROLES = ["USER", "ASSISTANT", "TOOL"];
/** A session's title is an item of that session, and has the session's id. */
export const TITLE_ROLE = "TITLE";
const SALT_BYTES = 16;
const LATEST_TIME_MS = 253_402_214_400_000;

export type Json = Record<string, unknown>;

/** The facts that an item's key is derived from. Whoever alters one gets a key that opens nothing. */
export interface Header {
  ownerId: string;
  collection: string;
  itemId: string;
  writerId: string;
  timeMs: number;
  sessionId: string;
  agentId: string;
  role: string;
  tags: Bytes[];
  salt: Bytes;
  privateDigest: Bytes;
}

export type NewHeader = Pick<Header, "ownerId" | "collection" | "itemId" | "writerId" | "timeMs"> &
  Partial<Pick<Header, "sessionId" | "agentId" | "role" | "tags">>;

export interface SealedItem {
  header: Bytes;
  body: Bytes;
  signature: Bytes;
  private: Bytes | null;
}

export interface WireItem {
  header: string;
  body: string;
  signature: string;
  private?: string | null;
}

export function encodeHeader(header: Header): Bytes {
  const { ownerId, collection, itemId, writerId, timeMs, sessionId, agentId, role } = header;
  const facts = [ownerId, collection, itemId, writerId, timeMs, sessionId, agentId, role];
  return labelled("header", ...facts, concat(header.tags), header.salt, header.privateDigest);
}

export function decodeHeader(data: Bytes): Header {
  const reader = Reader.labelled("header", data);
  const header = {
    ownerId: reader.text(),
    collection: reader.text(),
    itemId: reader.text(),
    writerId: reader.text(),
    timeMs: reader.number(),
    sessionId: reader.text(),
    agentId: reader.text(),
    role: reader.text(),
    tags: splitTags(reader.bytes(), "header"),
    salt: reader.bytes(),
    privateDigest: reader.bytes(),
  };
  reader.end();
  if (header.timeMs > LATEST_TIME_MS || header.salt.length !== SALT_BYTES) throw forged("header");
  return header;
}

/** Whether the writer may write this. A session's agent may, in any voice but its owner's. */
export function maySpeak({ ownerId, writerId, agentId, role }: Header): boolean {
  return writerId === ownerId || (writerId === agentId && ["ASSISTANT", "TOOL", "SYSTEM"].includes(role));
}

export function itemFromWire(data: WireItem): SealedItem {
  return {
    header: unb64(data.header),
    body: unb64(data.body),
    signature: unb64(data.signature),
    private: data.private ? unb64(data.private) : null,
  };
}

export function itemToWire(item: SealedItem): WireItem {
  const wire = { header: b64(item.header), body: b64(item.body), signature: b64(item.signature) };
  return item.private ? { ...wire, private: b64(item.private) } : wire;
}

export function verifyItem(item: SealedItem, writer: PublicKeys): void {
  writer.verify(statement(item.header, item.body), item.signature, "item");
}

export function splitTags(joined: Bytes, what: string): Bytes[] {
  if (joined.length % TAG_BYTES) throw forged(what);
  const tags = [];
  for (let at = 0; at < joined.length; at += TAG_BYTES) tags.push(joined.subarray(at, at + TAG_BYTES));
  return tags;
}

/** The key of the session or collection in which `header` says that its item lies. */
export function containerKey(vault: VaultKey, header: Header): Bytes {
  return header.collection === CONVERSATIONS
    ? vault.contentKey(header.sessionId, header.agentId)
    : vault.collectionKey(header.collection);
}

/** Opens every revision of one item. It is what a link gets. */
export function slotKey(container: Bytes, itemId: string): Bytes {
  return derive(container, "slot-key", itemId);
}

/** Opens one revision of one item. It is what a grant gets. */
export function itemKey(slot: Bytes, header: Bytes): Bytes {
  return derive(slot, "item-key", header);
}

/** Seal a new revision. `privatePart` is boxed to the owner, so no key that opens `body` opens it. */
export function sealItem(
  facts: NewHeader,
  body: Json,
  privatePart: Json | null,
  { container, writer, owner }: { container: Bytes; writer: Identity; owner: PublicKeys },
): SealedItem {
  const box =
    privatePart && Object.keys(privatePart).length
      ? sodium.crypto_box_seal(labelled("private", facts.itemId, encode(privatePart)), owner.box)
      : null;
  const header = encodeHeader({
    sessionId: "",
    agentId: "",
    role: "",
    tags: [],
    ...facts,
    salt: random(SALT_BYTES),
    privateDigest: box ? digest(box) : EMPTY,
  });
  const sealed = seal(itemKey(slotKey(container, facts.itemId), header), encode(body), "item");
  return { header, body: sealed, signature: writer.sign(statement(header, sealed)), private: box };
}

export function openBody(key: Bytes, sealedBody: Bytes): Json {
  return decode(unseal(key, sealedBody, "item"));
}

export function openPrivate(vault: VaultKey, header: Header, box: Bytes | null): Json {
  if (!equal(header.privateDigest, box ? digest(box) : EMPTY)) throw forged("private part");
  if (!box) return {};
  const reader = Reader.labelled("private", vault.openAnonymous(box), "private part");
  // An agent signs its own headers, so without this it could pass off the owner's boxes as its own.
  if (reader.text() !== header.itemId) throw forged("private part");
  const plaintext = reader.bytes();
  reader.end();
  return decode(plaintext);
}

function statement(header: Bytes, sealedBody: Bytes): Bytes {
  return labelled("item-signature", header, digest(sealedBody));
}

function encode(value: Json): Bytes {
  // JSON.stringify would keep half a surrogate pair, as an escape that strict parsers refuse.
  const data = utf8(
    JSON.stringify(value, (_, part) => (typeof part === "string" ? part.toWellFormed() : part)),
  );
  // The margin is for the framing and the box of a private part.
  if (data.length > ITEM_BYTES - 4 * SEAL_OVERHEAD) {
    throw new HasheeError("PAYLOAD_TOO_LARGE", `An item may hold ${ITEM_BYTES / MIB} MiB at most.`);
  }
  return data;
}

function decode(plaintext: Bytes): Json {
  let value: unknown;
  try {
    value = JSON.parse(unutf8(plaintext));
  } catch {
    throw forged("item");
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw forged("item");
  return value as Json;
}
