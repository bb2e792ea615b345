// Hands agents the keys of the items that the person's own signed consents cover, and of no others.

import { scopeKeyOf, type Term, termOf, verifiedConsent, wrapIfCovered } from "../formats/consent";
import { forged } from "../formats/errors";
import { b64, unb64 } from "../formats/primitives";
import { api } from "./api";
import { explain, text, toast } from "./dom";
import type { Vault } from "./sealing";
import { closed } from "./storage";

interface ScopeOfGrant {
  grant_id: string;
  scope: string;
}

type ByRevision = [revision: number, base64: string][];

interface Work extends ScopeOfGrant {
  statement: string;
  signature: string;
  headers: ByRevision;
}

const watchers = new Map<string, (count: number) => void>();
let queue: Promise<unknown> = Promise.resolve();
let waiting: Promise<void> | undefined;

/** Wrap whatever has changed. Calls made while one is waiting its turn share it. It never rejects. */
export function catchUp(vault: Vault): Promise<void> {
  waiting ??= inTurn(() => {
    waiting = undefined;
    return exchange(vault, null);
  }).catch((error) => toast(`${text("wrapping-failed")} ${explain(error)}`, "warning"));
  return waiting;
}

/** Wrap all that one grant covers, telling `onWrapped` of each batch. */
export async function wrapGrant(
  vault: Vault,
  grantId: string,
  onWrapped: (count: number) => void,
): Promise<void> {
  watchers.set(grantId, onWrapped);
  await inTurn(() => exchange(vault, grantId)).finally(() => watchers.delete(grantId));
}

function inTurn(job: () => Promise<void>): Promise<void> {
  const result = queue.then(job);
  queue = result.catch(() => undefined);
  return result;
}

async function exchange(vault: Vault, grantId: string | null): Promise<void> {
  const refused = new Map<string, ScopeOfGrant>();
  const oneTime = new Set<string>();
  let done: (ScopeOfGrant & { envelopes: ByRevision })[] = [];
  let work: Work[];
  do {
    const body = { done, skip: [...refused.values()], grant_id: grantId };
    ({ work } = await api<{ work: Work[] }>("POST", "/v1/wraps", { body }));
    for (const { grant_id, envelopes } of done) watchers.get(grant_id)?.(envelopes.length);
    work = work.filter((job) => !refused.has(nameOf(job)));
    done = work.flatMap((job) => {
      const { grant_id, scope } = job;
      try {
        const { term, envelopes } = wrap(vault, job);
        if (term.oneTime) oneTime.add(nameOf(job));
        return { grant_id, scope, envelopes };
      } catch {
        refused.set(nameOf(job), { grant_id, scope }); // The other scopes are still served.
        return [];
      }
    });
  } while (work.length);
  // An edit may keep its item's time, and so would still look covered.
  for (const name of oneTime) closed.add(name);
  if (refused.size) throw forged("list of items to wrap");
}

const nameOf = ({ grant_id, scope }: ScopeOfGrant) => `${grant_id}/${scope}`;

function wrap(vault: Vault, job: Work): { term: Term; envelopes: ByRevision } {
  const consent = verifiedConsent(unb64(job.statement), unb64(job.signature), vault.public);
  // Under another grant's id, a revoked consent would pass for a live one.
  const isAsSaid = consent.ownerId === vault.ownerId && consent.grantId === job.grant_id;
  if (!isAsSaid || closed.has(nameOf(job)) || !job.headers.length) throw forged("consent");
  const term = termOf(consent, job.scope);
  const scopeKey = scopeKeyOf(vault, consent, job.scope);
  const now = Date.now();
  const envelopes: ByRevision = job.headers.map(([revision, header]) => {
    const envelope = wrapIfCovered(vault, consent, term, scopeKey, unb64(header), now);
    if (!envelope) throw forged("header");
    return [revision, b64(envelope)];
  });
  return { term, envelopes };
}
