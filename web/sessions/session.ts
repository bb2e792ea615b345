// A session as its signed title describes it.

import { forged } from "../formats/errors";
import { type Json, TITLE_ROLE, type WireItem } from "../formats/items";
import { newId } from "../formats/keys";
import { CONVERSATIONS } from "../formats/scopes";
import { api } from "../lib/api";
import { text } from "../lib/dom";
import { pinnedAgent, sealTitle, sessionBox } from "../lib/relations";
import type { Vault } from "../lib/vault";
import { catchUp } from "../lib/wrapping";

export interface WireSession {
  id: string;
  title: WireItem;
  agentName: string | null;
  parentId: string | null;
  updatedAt: string;
  archivedAt: string | null;
}

export interface SessionsPage {
  sessions: WireSession[];
  nextCursor: string | null;
}

export interface Session {
  id: string;
  /** Empty if no agent takes part. It decides the key, so it comes from the title and not from the server. */
  agentId: string;
  title: string;
  /** What an imported session says that it was held with. */
  sourceName: string;
  archived: boolean;
  sealed: { body: Json; timeMs: number };
}

export const pathOf = (sessionId: string) => `/v1/sessions/${sessionId}`;
export const pageOf = (sessionId: string) => `/sessions/${sessionId}/`;
export const asText = (value: unknown): string => (typeof value === "string" ? value : "");
export const titleIn = (body: Json): string => asText(body.title).trim() || text("session-untitled");
export const titleFacts = (id: string) => ({
  collection: CONVERSATIONS,
  itemId: id,
  sessionId: id,
  role: TITLE_ROLE,
});

export function openSession(vault: Vault, wire: WireSession): Session {
  const { header, body } = vault.open(wire.title, titleFacts(wire.id));
  return {
    id: wire.id,
    agentId: header.agentId,
    title: titleIn(body),
    sourceName: asText(body.agentName),
    archived: wire.archivedAt !== null,
    sealed: { body, timeMs: header.timeMs },
  };
}

export async function fetchSession(vault: Vault, id: string): Promise<Session> {
  const wire = await api<WireSession>("GET", pathOf(id));
  if (wire.id !== id) throw forged("session");
  return openSession(vault, wire);
}

/** Make a live session, and give back its id. */
export async function createSession(
  vault: Vault,
  agentId: string,
  title: string,
  parentId: string | null = null,
): Promise<string> {
  const id = newId();
  const keyBox = sessionBox(vault, await pinnedAgent(vault, agentId), id);
  const body = { id, agentId, parentId, keyBox, title: sealTitle(vault, id, agentId, title) };
  await api("POST", "/v1/sessions", { body });
  return id;
}

export async function renameSession(vault: Vault, session: Session, title: string): Promise<void> {
  const { body, timeMs } = session.sealed;
  const sealed = vault.seal(
    { ...titleFacts(session.id), agentId: session.agentId, timeMs },
    { ...body, title },
  );
  await api("PATCH", pathOf(session.id), { body: { title: sealed } });
  void catchUp(vault);
}

/** The header that lends the server this session's key, for one request. */
export function lend(vault: Vault, { id, agentId }: Session): Record<string, string> {
  return { "Hashee-Session-Key": vault.sessionKey(id, agentId) };
}
