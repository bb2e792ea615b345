// Hands agents the keys of the items that the person's own signed consents cover, and of no others.

import { scopeKeyOf, termOf, verifiedConsent, wrapIfCovered } from "../formats/consent";
import { forged } from "../formats/errors";
import { b64, unb64 } from "../formats/primitives";
import { api } from "./api";
import { explain, text, toast } from "./dom";
import type { Vault } from "./sealing";
import { revoked } from "./storage";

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
  const skip = new Map<string, ScopeOfGrant>();
  const reached = new Map<string, number>();
  let done: (ScopeOfGrant & { envelopes: ByRevision })[] = [];
  let forgery: unknown;
  do {
    const body = { done, skip: [...skip.values()], grant_id: grantId };
    const answer = await api<{ work: Work[] }>("POST", "/v1/wraps", { body });
    done = [];
    for (const work of answer.work) {
      const { grant_id, scope, headers } = work;
      const name = `${grant_id}/${scope}`;
      if (skip.has(name)) continue;
      let envelopes: ByRevision = [];
      try {
        const isNew = (headers[0]?.[0] ?? 0) > (reached.get(name) ?? 0);
        if (isNew && !revoked.has(name)) envelopes = wrap(vault, work);
      } catch (error) {
        forgery = error; // The other scopes are still served.
      }
      // The server would list what was left out for ever. It stays pending, which the agent is told.
      if (!headers.length || envelopes.length < headers.length) skip.set(name, { grant_id, scope });
      reached.set(name, envelopes.at(-1)?.[0] ?? 0);
      done.push({ grant_id, scope, envelopes });
      watchers.get(grant_id)?.(envelopes.length);
    }
  } while (done.length);
  if (forgery) throw forgery;
}

function wrap(vault: Vault, work: Work): ByRevision {
  const consent = verifiedConsent(unb64(work.statement), unb64(work.signature), vault.public);
  // Under another grant's id, a revoked consent would pass for a live one.
  if (consent.ownerId !== vault.ownerId || consent.grantId !== work.grant_id) throw forged("consent");
  const term = termOf(consent, work.scope);
  const scopeKey = scopeKeyOf(vault, consent, work.scope);
  const now = Date.now();
  const envelopes: ByRevision = [];
  for (const [revision, header] of work.headers) {
    const envelope = wrapIfCovered(vault, consent, term, scopeKey, unb64(header), now);
    if (envelope) envelopes.push([revision, b64(envelope)]);
  }
  return envelopes;
}
