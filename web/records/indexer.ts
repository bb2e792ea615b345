// The decrypting that a whole collection needs. It runs in the page or in a worker alike.

import { type Bytes, seal, unseal } from "../formats/primitives";
import { decrypt } from "../lib/sealing";
import { type Entry, encodeIndex, entryOf, INDEX_FORMAT } from "./entries";
import { itemOf, unpack } from "./packs";

export interface Keys {
  ownerId: string;
  collection: string;
  collectionKey: Bytes;
  localCopyKey: Bytes;
}

/** The entries of a pack, and the revisions that could not be decrypted. */
export function entriesIn({ ownerId, collection, collectionKey }: Keys, pack: Bytes) {
  const entries: Entry[] = [];
  const unreadable: number[] = [];
  for (const [revision, item] of unpack(pack)) {
    try {
      const { header, body } = decrypt(itemOf(item), { ownerId, collection }, () => collectionKey);
      entries.push(entryOf({ id: header.itemId, revision, timeMs: header.timeMs, body }, collection));
    } catch {
      unreadable.push(revision);
    }
  }
  return { entries, unreadable };
}

/** A pack's index as bytes, which pass between threads at no cost: plain, and sealed for the local copy. */
export function indexOf(keys: Keys, version: string, pack: Bytes) {
  const { entries, unreadable } = entriesIn(keys, pack);
  const index = encodeIndex(entries);
  return { index, unreadable, sealed: seal(keys.localCopyKey, index, ...contextOf(keys, version)) };
}

/** Undefined unless it was sealed with this key, in this format, for this version of a segment. */
export function unsealIndex(keys: Keys, version: string, sealed?: Bytes): Bytes | undefined {
  try {
    return sealed && unseal(keys.localCopyKey, sealed, ...contextOf(keys, version));
  } catch {
    return undefined;
  }
}

const contextOf = ({ collection }: Keys, version: string) =>
  ["local-index", INDEX_FORMAT, collection, version] as const;
