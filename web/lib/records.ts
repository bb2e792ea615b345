// Notes, bookmarks, contacts and the private profile, as the API keeps them.

import { HasheeError } from "../formats/errors";
import { itemFromWire, type Json, type SealedItem, type WireItem } from "../formats/items";
import { blindTag } from "../formats/keys";
import { api } from "./api";
import { tagsOf } from "./record-body";
import type { Vault } from "./sealing";
import { catchUp } from "./wrapping";

type WireRecord = WireItem & { revision: number };

export interface VaultRecord {
  id: string;
  revision: number;
  timeMs: number;
  body: Json;
}

export class Collection {
  readonly #path: string;

  constructor(
    readonly vault: Vault,
    readonly name: string,
  ) {
    this.#path = `/v1/items/${name}`;
  }

  open(item: SealedItem, id: string, revision: number): VaultRecord {
    const { header, body } = this.vault.openSealed(item, { collection: this.name, itemId: id });
    return { id, revision, timeMs: header.timeMs, body };
  }

  async get(id: string): Promise<VaultRecord | undefined> {
    try {
      const wire = await api<WireRecord>("GET", `${this.#path}/${id}`);
      return this.open(itemFromWire(wire), id, wire.revision);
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
