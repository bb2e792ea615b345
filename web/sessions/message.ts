// A decrypted message. An agent may have sealed anything, so each field is checked for its type.

import { itemFromWire, type Json, openPrivate, type WireItem } from "../formats/items";
import type { PublicKeys } from "../formats/keys";
import { CONVERSATIONS } from "../formats/scopes";
import type { Vault } from "../lib/vault";
import { isImage } from "./prose";
import { asText, type Session } from "./session";

export interface WireMessage extends WireItem {
  id: number;
}

export interface Call {
  id: string;
  name: string;
  arguments: unknown;
  summary: string;
}

export interface FileChange {
  path: string;
  type: string;
  linesAdded: number;
  linesDeleted: number;
}

export interface Message {
  id: number;
  /** Differs for each revision of each message. */
  revision: string;
  itemId: string;
  /** Empty if the message failed its check. */
  role: string;
  timeMs: number;
  content: string;
  /** Whether `content` is a file's, of which no link, export or grant shows any part. */
  isPrivate: boolean;
  thinking: string;
  context: string;
  calls: Call[];
  callId: string;
  isError: boolean;
  changes: FileChange[];
  images: string[];
  /** Checks its signature, until that has been done. Nothing of a message is shown before `verify`. */
  check?: () => void;
}

const WITHHELD = "[file contents withheld]";
const ROLES = ["USER", "ASSISTANT", "TOOL", "SYSTEM"];
const CHANGE_TYPES = ["CREATED", "MODIFIED", "DELETED"];

export const revisionOf = ({ id, signature }: WireMessage) => `${id}/${signature}`;
export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const countOf = (value: unknown) => (Number.isSafeInteger(value) ? Math.max(value as number, 0) : 0);

/** One message that fails its check must not close the rest, so it comes back without a role. */
export function messageOpener(vault: Vault, session: Session, agentKeys?: PublicKeys) {
  const expected = { collection: CONVERSATIONS, sessionId: session.id, agentId: session.agentId };
  const contentKey = vault.contentKey(session.id, session.agentId);
  return (wire: WireMessage): Message => {
    const known = { id: wire.id, revision: revisionOf(wire) };
    try {
      const item = itemFromWire(wire);
      const { header, body } = vault.openUnverified(item, expected, contentKey);
      const { itemId, role, timeMs } = header;
      if (ROLES.includes(role)) {
        const content = contentOf({ ...body, ...openPrivate(vault, header, item.private) });
        const check = () => vault.verify(item, header, agentKeys);
        return { ...known, itemId, role, timeMs, isPrivate: body.content === WITHHELD, ...content, check };
      }
    } catch {
      // Shown as unreadable, below.
    }
    return { ...known, ...unreadable() };
  };
}

/** False if it turns out forged. It has then lost its role and content, and passes from now on. */
export function verify(message: Message): boolean {
  const { check } = message;
  message.check = undefined;
  try {
    check?.();
    return true;
  } catch {
    Object.assign(message, unreadable());
    return false;
  }
}

const unreadable = () => ({ itemId: "", role: "", timeMs: 0, isPrivate: false, ...contentOf({}) });

function contentOf(whole: Json) {
  return {
    content: asText(whole.content),
    thinking: asText(whole.thinkingContent),
    context: asText(whole.injectedContext),
    callId: asText(whole.toolCallId),
    isError: whole.isError === true,
    images: listOf(whole.images).map(asText).filter(isImage),
    calls: listOf(whole.toolCalls)
      .filter(isObject)
      .map((call) => ({
        id: asText(call.id),
        name: asText(call.name),
        arguments: parsed(call.arguments ?? {}),
        summary: asText(call.summary),
      })),
    changes: listOf(whole.fileChanges)
      .filter(isObject)
      .map((change) => ({
        path: asText(change.path),
        type: asText(change.type),
        linesAdded: countOf(change.linesAdded),
        linesDeleted: countOf(change.linesDeleted),
      }))
      .filter(({ type }) => CHANGE_TYPES.includes(type)),
  };
}

/** Providers send arguments as a JSON value or as its text. */
function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" && /^\s*[{[]/.test(value) ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}
