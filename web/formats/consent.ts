// What a person signs when approving a request, what that covers, and how its keys reach the agent.

import { forged } from "./errors";
import {
  containerKey,
  DISCLOSED_ROLES,
  decodeHeader,
  type Header,
  itemKey,
  slotKey,
  splitTags,
} from "./items";
import { blindTag, PublicKeys, type VaultKey } from "./keys";
import {
  type Bytes,
  concat,
  digest,
  EMPTY,
  equal,
  frame,
  hex,
  labelled,
  Reader,
  seal,
  unhex,
} from "./primitives";
import { CONVERSATIONS, ONE_TIME, PERMANENT, SCOPES, type Scope } from "./scopes";
import { foldTag } from "./tags";

export const DAY_MS = 86_400_000;
export const NEVER = 0;

/** One scope of a consent. Its times are absolute, so no server can stretch them. */
export interface Term {
  scopeId: string;
  /** Exclusive; `NEVER` for a permanent scope. */
  endsMs: number;
  oneTime: boolean;
  /** The oldest message covered; 0 outside conversations. */
  sinceMs: number;
  /** If any, only items with at least one of these blind tags are covered. */
  tags: Bytes[];
}

export interface Consent {
  ownerId: string;
  grantId: string;
  agentId: string;
  agentKeys: PublicKeys;
  issuedMs: number;
  terms: Term[];
}

export function scopeOf(scopeId: string): Scope {
  const scope = SCOPES.get(scopeId);
  if (!scope) throw forged("consent");
  return scope;
}

export function makeTerm(
  scopeId: string,
  issuedMs: number,
  durationDays: number,
  lookbackDays: number,
  tags: Bytes[] = [],
): Term {
  const looksBack = scopeOf(scopeId).collection === CONVERSATIONS;
  return {
    scopeId,
    // A one-time scope waits a day for its one pass.
    endsMs: durationDays === PERMANENT ? NEVER : issuedMs + Math.max(durationDays, 1) * DAY_MS,
    oneTime: durationDays === ONE_TIME,
    sinceMs: looksBack ? Math.max(issuedMs - lookbackDays * DAY_MS, 0) : 0,
    tags: [...new Set(tags.map(hex))].sort().map(unhex),
  };
}

function encodeTerm(term: Term): Bytes {
  return frame(term.scopeId, term.endsMs, Number(term.oneTime), term.sinceMs, concat(term.tags));
}

function decodeTerm(data: Bytes): Term {
  const reader = new Reader(data, "consent");
  const [scopeId, endsMs, kind, sinceMs] = [reader.text(), reader.number(), reader.number(), reader.number()];
  const tags = splitTags(reader.bytes(), "consent");
  reader.end();
  if (!SCOPES.has(scopeId) || kind > 1) throw forged("consent");
  return { scopeId, endsMs, oneTime: kind === 1, sinceMs, tags };
}

export function encodeConsent({ ownerId, grantId, agentId, agentKeys, issuedMs, terms }: Consent): Bytes {
  const head = [ownerId, grantId, agentId, agentKeys.box, agentKeys.sign, issuedMs];
  return labelled("consent", ...head, ...terms.map(encodeTerm));
}

export function verifiedConsent(statement: Bytes, signature: Bytes, owner: PublicKeys): Consent {
  owner.verify(statement, signature, "consent");
  const reader = Reader.labelled("consent", statement);
  return {
    ownerId: reader.text(),
    grantId: reader.text(),
    agentId: reader.text(),
    agentKeys: new PublicKeys(reader.bytes(), reader.bytes()),
    issuedMs: reader.number(),
    terms: reader.rest().map(decodeTerm),
  };
}

export function termOf(consent: Consent, scopeId: string): Term {
  const term = consent.terms.find((candidate) => candidate.scopeId === scopeId);
  if (!term) throw forged("consent");
  return term;
}

/** Whether the owner's client may hand this item's key to the agent, by that client's own clock. */
export function covers(consent: Consent, term: Term, header: Header, nowMs: number): boolean {
  const scope = scopeOf(term.scopeId);
  if (term.endsMs !== NEVER && nowMs >= term.endsMs) return false;
  if (header.ownerId !== consent.ownerId || header.collection !== scope.collection) return false;
  if (header.timeMs < term.sinceMs || (term.oneTime && header.timeMs > consent.issuedMs)) return false;
  if (scope.collection === CONVERSATIONS && !DISCLOSED_ROLES.includes(header.role)) return false;
  if (scope.ownSessionsOnly && header.agentId !== consent.agentId) return false;
  return !term.tags.length || header.tags.some((tag) => term.tags.some((wanted) => equal(tag, wanted)));
}

export function scopeKeyOf(vault: VaultKey, consent: Consent, scopeId: string): Bytes {
  return vault.scopeKey(digest(encodeConsent(consent)), scopeId);
}

/** What an agent holds for one scope: the key of its wraps, and the tag key or else only the named tags. */
export function boxScopeKeys(
  vault: VaultKey,
  consent: Consent,
  scopeId: string,
  tagNames: string[] = [],
): Bytes {
  const tagKey = vault.tagKey(scopeOf(scopeId).collection ?? "");
  const named = new Map(tagNames.map((name) => [foldTag(name), blindTag(tagKey, name)]));
  const tags = [...named].map((pair) => frame(...pair));
  const keys = frame(scopeKeyOf(vault, consent, scopeId), named.size ? EMPTY : tagKey, ...tags);
  return seal(vault.pairKey(consent.agentKeys), keys, "scope-box", consent.grantId, scopeId);
}

/** The envelope that gives the agent this revision's key, or null if the consent does not reach it. */
export function wrapIfCovered(
  vault: VaultKey,
  consent: Consent,
  term: Term,
  scopeKey: Bytes,
  encodedHeader: Bytes,
  nowMs: number,
): Bytes | null {
  const header = decodeHeader(encodedHeader);
  if (!covers(consent, term, header, nowMs)) return null;
  return seal(scopeKey, itemKey(slotKey(containerKey(vault, header), header.itemId), encodedHeader), "wrap");
}
