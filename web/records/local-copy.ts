// One collection's segments in IndexedDB: the items as the server sent them, and a sealed index of them.
// It is only ever a short cut. What the browser refuses reads as absent, and what it gives is checked.

import { type IDBPDatabase, openDB } from "idb";
import type { Bytes } from "../formats/primitives";
import { LOCAL_COPY } from "../lib/storage";

const STORES = ["indexes", "packs"] as const;

export class LocalCopy {
  #database?: Promise<IDBPDatabase>;

  constructor(private readonly collection: string) {}

  /** Erase every segment but those of these versions, and say which of them are here. */
  async keepOnly(versions: string[]): Promise<Set<string>> {
    const wanted = new Set(versions);
    const held = await this.#attempt(async (database) => {
      const all = IDBKeyRange.bound([this.collection], [this.collection, []]);
      const keys = await Promise.all(STORES.map((store) => database.getAllKeys(store, all)));
      return new Set((keys.flat() as [string, string][]).map(([, version]) => version));
    });
    for (const version of held ?? []) if (!wanted.has(version)) void this.remove(version);
    return held ?? new Set();
  }

  get(store: (typeof STORES)[number], version: string): Promise<Bytes | undefined> {
    return this.#attempt((database) => database.get(store, [this.collection, version]));
  }

  /** Whether it was saved. */
  async put(version: string, pack: Bytes, sealedIndex: Bytes): Promise<boolean> {
    const saved = await this.#attempt((database) => {
      const transaction = database.transaction(STORES, "readwrite", { durability: "relaxed" });
      return Promise.all([
        transaction.done,
        transaction.objectStore("indexes").put(sealedIndex, [this.collection, version]),
        transaction.objectStore("packs").put(pack, [this.collection, version]),
      ]);
    });
    return saved !== undefined;
  }

  remove(version: string): Promise<unknown> {
    return this.#attempt((database) =>
      Promise.all(STORES.map((store) => database.delete(store, [this.collection, version]))),
    );
  }

  async #attempt<T>(work: (database: IDBPDatabase) => Promise<T>): Promise<T | undefined> {
    try {
      this.#database ??= openDB(LOCAL_COPY, 1, {
        upgrade(database) {
          for (const store of STORES) database.createObjectStore(store);
        },
        // It is being erased. It is never opened again, so this tab cannot write anything back.
        blocking: (_from, _to, { target }) => (target as IDBDatabase).close(),
      });
      return await work(await this.#database);
    } catch {
      return undefined;
    }
  }
}
