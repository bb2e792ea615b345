import { boxScopeKeys, encodeConsent, makeTerm, scopeOf } from "../formats/consent";
import { blindTag, newId } from "../formats/keys";
import { type Bytes, b64 } from "../formats/primitives";
import { api } from "./api";
import type { Relation } from "./relations";
import type { Vault } from "./sealing";
import { closed } from "./storage";

/** One scope, as the person wants it. */
export interface Choice {
  id: string;
  durationDays: number;
  lookbackDays: number;
  tags: string[];
}

export function blindTagsOf(vault: Vault, choice: Choice): Bytes[] {
  const tagKey = vault.tagKey(scopeOf(choice.id).collection ?? "");
  return choice.tags.map((tag) => blindTag(tagKey, tag));
}

/** Sign a consent for the pinned agent. The grant serves nothing until `toWrap` keys have been wrapped. */
export async function consentTo(
  vault: Vault,
  requestId: string,
  pin: Relation,
  choices: Choice[],
): Promise<{ grantId: string; toWrap: number }> {
  const issuedMs = Date.now();
  const consent = {
    ownerId: vault.ownerId,
    grantId: newId(),
    agentId: pin.agentId,
    agentKeys: pin.agentKeys,
    issuedMs,
    terms: choices.map((choice) =>
      makeTerm(choice.id, issuedMs, choice.durationDays, choice.lookbackDays, blindTagsOf(vault, choice)),
    ),
  };
  const statement = encodeConsent(consent);
  const boxes = choices
    .filter(({ id }) => scopeOf(id).collection)
    .map(({ id, tags }) => [id, b64(boxScopeKeys(vault, consent, id, tags))]);
  const body = {
    statement: b64(statement),
    signature: b64(vault.sign(statement)),
    key_boxes: Object.fromEntries(boxes),
  };
  const grant = await api<{ to_wrap: number }>("POST", `/v1/grant-requests/${requestId}/approve`, { body });
  return { grantId: consent.grantId, toWrap: grant.to_wrap };
}

/** Turn a request down. An approval of it that was interrupted is withdrawn, or it would resume by itself. */
export async function reject(requestId: string, reason: string): Promise<void> {
  const path = `/v1/grant-requests/${requestId}`;
  const asked = await api<{ grant_id: string | null; scopes: { id: string }[] }>("GET", path);
  await api("POST", `${path}/reject`, { body: { reason } });
  if (asked.grant_id) for (const { id } of asked.scopes) closed.add(`${asked.grant_id}/${id}`);
}
