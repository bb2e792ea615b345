import { forged } from "../formats/errors";
import {
  containerKey,
  decodeHeader,
  type Header,
  itemFromWire,
  itemKey,
  itemToWire,
  type Json,
  maySpeak,
  type NewHeader,
  openBody,
  openPrivate,
  type SealedItem,
  sealItem,
  slotKey,
  verifyItem,
  type WireItem,
} from "../formats/items";
import { type PublicKeys, SESSION_KEY_PREFIX, VaultKey } from "../formats/keys";
import { type Bytes, hex } from "../formats/primitives";
import { CONVERSATIONS } from "../formats/scopes";

/** What the caller asked the server for. An item that says otherwise is refused. */
export type Expected = Partial<
  Pick<Header, "ownerId" | "collection" | "itemId" | "sessionId" | "agentId" | "role">
>;

export interface Opened {
  header: Header;
  body: Json;
  private: Json;
}

/** A person's vault key, and the sealing and opening of their items. */
export class Vault extends VaultKey {
  constructor(
    text: string,
    readonly ownerId: string,
  ) {
    super(text);
  }

  /** Seal an item that the person writes now. */
  seal(
    facts: Omit<NewHeader, "ownerId" | "writerId" | "timeMs"> & { timeMs?: number },
    body: Json,
    privatePart: Json | null = null,
  ): WireItem {
    const header = { timeMs: Date.now(), ...facts, ownerId: this.ownerId, writerId: this.ownerId };
    const container =
      facts.collection === CONVERSATIONS
        ? this.contentKey(facts.sessionId ?? "", facts.agentId ?? "")
        : this.collectionKey(facts.collection);
    return itemToWire(sealItem(header, body, privatePart, { container, writer: this, owner: this.public }));
  }

  /** Verify and decrypt. `agentKeys` are the pinned keys of the session's agent, if it has one. */
  open(wire: WireItem, expected: Expected, agentKeys?: PublicKeys): Opened {
    return this.openSealed(itemFromWire(wire), expected, agentKeys);
  }

  openSealed(item: SealedItem, expected: Expected, agentKeys?: PublicKeys): Opened {
    const { header, body } = this.openUnverified(item, expected);
    this.verify(item, header, agentKeys);
    return { header, body, private: openPrivate(this, header, item.private) };
  }

  /** Refuse an item that its writer did not sign, or may not write. */
  verify(item: SealedItem, header: Header, agentKeys?: PublicKeys): void {
    const keys = header.writerId === this.ownerId ? this.public : agentKeys;
    if (!keys || !maySpeak(header)) throw forged("item");
    verifyItem(item, keys);
  }

  /** Several times quicker than `open`, for searching and laying out. Nothing from it may be shown before `verify`. */
  openUnverified(item: SealedItem, expected: Expected, container?: Bytes): Omit<Opened, "private"> {
    const containerOf = (header: Header) => container ?? containerKey(this, header);
    return decrypt(item, { ...expected, ownerId: this.ownerId }, containerOf);
  }

  /** The value of the Hashee-Session-Key header, which lends the server one session for one request. */
  sessionKey(sessionId: string, agentId: string): string {
    return SESSION_KEY_PREFIX + hex(this.contentKey(sessionId, agentId));
  }
}

/** `Vault.openUnverified`, for a worker that holds one collection's key and not the vault's. */
export function decrypt(
  item: SealedItem,
  expected: Expected,
  containerOf: (header: Header) => Bytes,
): Omit<Opened, "private"> {
  const header = decodeHeader(item.header);
  let name: keyof Expected;
  for (name in expected) if (header[name] !== expected[name]) throw forged("item");
  const slot = slotKey(containerOf(header), header.itemId);
  return { header, body: openBody(itemKey(slot, item.header), item.body) };
}
