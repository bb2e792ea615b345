// Notes, bookmarks, contacts and the private profile, as the API keeps them.

import { HasheeError } from "../formats/errors";
import { itemFromWire, type Json, verifyItem, type WireItem } from "../formats/items";
import { blindTag } from "../formats/keys";
import { api } from "./api";
import type { Vault } from "./sealing";
import { catchUp } from "./wrapping";

type WireRecord = WireItem & { revision: number };

export interface VaultRecord {
  id: string;
  revision: number;
  timeMs: number;
  body: Json;
  /** Kept until its signature has been checked. */
  unverified?: WireItem;
}

const FIRST_PAGE = 200;

export class Collection {
  /** How many items could not be decrypted. */
  unreadable = 0;
  readonly #path: string;

  constructor(
    private readonly vault: Vault,
    private readonly name: string,
  ) {
    this.#path = `/v1/items/${name}`;
  }

  /** Every record, newest first. Signatures cost most of the time, so each waits for `isGenuine`. */
  async *pages(): AsyncGenerator<VaultRecord[]> {
    const container = this.vault.collectionKey(this.name);
    const fetchPage = (query: { limit: number } | { cursor: string }) =>
      api<{ items: WireRecord[]; next_cursor: string | null }>("GET", this.#path, {
        query: { order: "newest", ...query },
      });
    let coming: ReturnType<typeof fetchPage> | undefined = fetchPage({ limit: FIRST_PAGE });
    while (coming) {
      const page: Awaited<ReturnType<typeof fetchPage>> = await coming;
      coming = page.next_cursor ? fetchPage({ cursor: page.next_cursor }) : undefined;
      yield page.items.flatMap((wire) => {
        try {
          const { header, body } = this.vault.openUnverified(
            itemFromWire(wire),
            { collection: this.name },
            container,
          );
          return {
            id: header.itemId,
            revision: wire.revision,
            timeMs: header.timeMs,
            body,
            unverified: wire,
          };
        } catch {
          this.unreadable++;
          return [];
        }
      });
    }
  }

  isGenuine(record: VaultRecord): boolean {
    try {
      if (record.unverified) verifyItem(itemFromWire(record.unverified), this.vault.public);
      record.unverified = undefined;
      return true;
    } catch {
      return false;
    }
  }

  async get(id: string): Promise<VaultRecord | undefined> {
    try {
      const wire = await api<WireRecord>("GET", `${this.#path}/${id}`);
      const { header, body } = this.vault.open(wire, { collection: this.name, itemId: id });
      return { id, revision: wire.revision, timeMs: header.timeMs, body };
    } catch (error) {
      if (error instanceof HasheeError && error.code === "NOT_FOUND") return undefined;
      throw error;
    }
  }

  /** `replaces` is the revision that was edited; if the server has another, this is a CONFLICT. */
  async put(id: string, body: Json, replaces?: number): Promise<VaultRecord> {
    const tagKey = this.vault.tagKey(this.name);
    const tags = tagsOf(body).map((tag) => blindTag(tagKey, tag));
    const timeMs = Date.now();
    const item = this.vault.seal({ collection: this.name, itemId: id, tags, timeMs }, body);
    const { revisions } = await api<{ revisions: [number] }>("POST", this.#path, {
      body: { items: [{ ...item, replaces }] },
    });
    void catchUp(this.vault);
    return { id, revision: revisions[0], timeMs, body };
  }

  async delete(id: string): Promise<void> {
    await api("POST", `${this.#path}/delete`, { body: { ids: [id] } });
  }
}

export function tagsOf(body: Json): string[] {
  return Array.isArray(body.tags) ? body.tags.filter((tag) => typeof tag === "string") : [];
}
