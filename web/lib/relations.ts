// Which keys are an agent's. The server's copy counts only where the person's own signature or a link agrees.

import { forged, HasheeError } from "../formats/errors";
import { TITLE_ROLE, type WireItem } from "../formats/items";
import { newId, PublicKeys, type WireKeys } from "../formats/keys";
import { b64, unb64 } from "../formats/primitives";
import { boxContentKey, encodeRelation, type Relation, verifiedRelation } from "../formats/relation";
import { CONVERSATIONS } from "../formats/scopes";
import { api } from "./api";
import type { Vault } from "./sealing";

export type { Relation };

export interface WireAgent {
  id: string;
  name: string;
  active: boolean;
  keys: WireKeys;
  relation: { statement: string; signature: string; ended_at: string | null } | null;
}

export const fetchAgent = (agentId: string) => api<WireAgent>("GET", `/v1/agents/${agentId}`);

/** The agent's name and keys as the person signed them. An ended relation still vouches for old messages. */
export async function pinnedAgent(vault: Vault, agentId: string): Promise<Relation> {
  return pinOf(vault, agentId, await fetchAgent(agentId));
}

export function pinOf(vault: Vault, agentId: string, agent: WireAgent): Relation {
  if (!agent.relation) throw new HasheeError("FORBIDDEN");
  const pin = verifiedRelation(
    unb64(agent.relation.statement),
    unb64(agent.relation.signature),
    vault.public,
  );
  if (pin.ownerId !== vault.ownerId || pin.agentId !== agentId) throw forged("relation");
  if (!pin.agentKeys.equals(PublicKeys.fromWire(agent.keys))) throw new HasheeError("PEER_KEY_CHANGED");
  return pin;
}

export function connectUrl(base: string, agentId: string, keys: PublicKeys): string {
  return `${base}/agents/${agentId}/connect#${keys.fingerprint(agentId)}`;
}

export function sealTitle(vault: Vault, sessionId: string, agentId: string, title: string): WireItem {
  return vault.seal(
    { collection: CONVERSATIONS, itemId: sessionId, sessionId, agentId, role: TITLE_ROLE },
    { title },
  );
}

/** The box that lets a pinned agent into one session, in base64. */
export function sessionBox(vault: Vault, pin: Relation, sessionId: string): string {
  return b64(
    boxContentKey(vault.pairKey(pin.agentKeys), sessionId, vault.contentKey(sessionId, pin.agentId)),
  );
}

/** Sign the relation, and give back the id of its conversation. */
export async function connect(vault: Vault, pin: Relation): Promise<string> {
  const statement = encodeRelation(pin);
  const sessionId = newId();
  const body = {
    statement: b64(statement),
    signature: b64(vault.sign(statement)),
    session_id: sessionId,
    title: sealTitle(vault, sessionId, pin.agentId, pin.agentName),
    key_box: sessionBox(vault, pin, sessionId),
  };
  return (await api<{ conversation_id: string }>("PUT", `/v1/agents/${pin.agentId}/relation`, { body }))
    .conversation_id;
}
