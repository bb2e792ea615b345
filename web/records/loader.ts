// A whole collection, from the local copy wherever the server says that nothing has changed.

import type { Bytes } from "../formats/primitives";
import { ahead } from "../lib/ahead";
import type { Collection, VaultRecord } from "../lib/records";
import { afterDrawing } from "../lib/tasks";
import { decodeIndex, type Entry, entryOf } from "./entries";
import { entriesIn, type Keys, unsealIndex } from "./indexer";
import { LocalCopy } from "./local-copy";
import { itemOf, pack, unpack } from "./packs";
import { fetchNewest, fetchRun, fetchSegments, holds, runsOf, type Segment } from "./segments";
import { Workers } from "./workers";

const READS_AHEAD = 8;
const RUNS_AHEAD = 4;
/** Fewer segments are done before a worker has started. */
const WORTH_WORKERS = 8;

type Items = Map<number, Bytes>;

export class RecordLoader {
  /** The revisions that failed their check. */
  readonly unreadable = new Set<number>();
  readonly #keys: Keys;
  readonly #copy: LocalCopy;
  readonly #workers = new Workers();
  readonly #opened = new Map<number, VaultRecord>();
  /** Packs as the server sent them, until the local copy has them. */
  readonly #unsaved = new Map<Segment, Bytes>();
  readonly #read = new Map<Segment, Promise<Items>>();
  readonly #refetched = new Map<Segment, Promise<Items>>();
  #newest: Items = new Map();
  #segments: Segment[] = [];

  constructor(private readonly collection: Collection) {
    const { vault, name } = collection;
    this.#keys = {
      ownerId: vault.ownerId,
      collection: name,
      collectionKey: vault.collectionKey(name),
      localCopyKey: vault.localCopyKey(),
    };
    this.#copy = new LocalCopy(name);
  }

  /** The newest records' entries. Signatures cost most of the time, so each waits for `open`. */
  async newest(): Promise<{ entries: Entry[]; isAll: boolean }> {
    const { records, isAll } = await fetchNewest(this.collection.name);
    const { entries, unreadable } = entriesIn(this.#keys, pack(records));
    this.#newest = new Map(records);
    for (const revision of unreadable) this.unreadable.add(revision);
    if (isAll) void afterDrawing().then(() => this.#copy.keepOnly([]));
    return { entries, isAll };
  }

  /** Every record's entry, a segment at a time. */
  async *all(): AsyncGenerator<Entry[]> {
    const segments = await fetchSegments(this.collection.name);
    this.#segments = segments;
    const held = await this.#copy.keepOnly(segments.map(({ version }) => version));
    const missing = new Set(segments);
    const stored = segments.filter(({ version }) => held.has(version));
    const read = ({ version }: Segment) => this.#copy.get("indexes", version);
    for await (const [segment, sealed] of ahead(stored, READS_AHEAD, read)) {
      const index = unsealIndex(this.#keys, segment.version, sealed);
      if (index && missing.delete(segment)) yield decodeIndex(index);
    }
    if (missing.size >= WORTH_WORKERS) this.#workers.start();
    try {
      const runs = runsOf(segments, missing);
      for await (const [, indexes] of ahead(runs, RUNS_AHEAD, (run) => this.#fetchIndexes(run))) {
        yield* indexes.map(decodeIndex);
      }
    } finally {
      this.#workers.stop();
    }
  }

  /** The verified record, which may be a later revision. There is none if it is forged, or gone. */
  async open(entry: Entry): Promise<VaultRecord | undefined> {
    const record = this.#opened.get(entry.revision) ?? (await this.#find(entry));
    if (record) this.#opened.set(record.revision, record);
    return record;
  }

  /** The entry of a record that is verified already. */
  adopt(record: VaultRecord): Entry {
    this.#opened.set(record.revision, record);
    return entryOf(record, this.collection.name);
  }

  /** Erase a revision that was replaced or deleted from the local copy. */
  erase(revision: number): void {
    const segment = this.#segmentOf(revision);
    if (segment) void this.#copy.remove(segment.version);
  }

  async #find(entry: Entry): Promise<VaultRecord | undefined> {
    const { id, revision } = entry;
    const segment = this.#segmentOf(revision);
    let item = this.#newest.get(revision);
    if (!item && segment) {
      const kept = await once(this.#read, segment, () => this.#keptItems(segment));
      const record = this.#verified(entry, kept.get(revision));
      if (record) return record;
      item = (await once(this.#refetched, segment, () => this.#refetch(segment))).get(revision);
    }
    if (!item) {
      const current = await this.collection.get(id); // It was edited or deleted elsewhere.
      return current && current.revision >= revision ? current : undefined;
    }
    const record = this.#verified(entry, item);
    if (!record) this.unreadable.add(revision);
    return record;
  }

  #verified({ id, revision, timeMs }: Entry, item?: Bytes): VaultRecord | undefined {
    try {
      const record = item && this.collection.open(itemOf(item), id, revision);
      return record?.timeMs === timeMs ? record : undefined;
    } catch {
      return undefined;
    }
  }

  async #keptItems(segment: Segment): Promise<Items> {
    try {
      const kept = this.#unsaved.get(segment) ?? (await this.#copy.get("packs", segment.version));
      return new Map(kept && unpack(kept));
    } catch {
      return new Map();
    }
  }

  // The whole segment, so that the server does not learn which of its records was searched for.
  async #refetch(segment: Segment): Promise<Items> {
    void this.#copy.remove(segment.version);
    return new Map(await fetchRun(this.collection.name, [segment]));
  }

  async #fetchIndexes(run: Segment[]): Promise<Bytes[]> {
    const fetched = await fetchRun(this.collection.name, run);
    const indexes = run.map(async (segment) => {
      const records = fetched.filter(([revision]) => holds(segment, revision));
      const packed = pack(records);
      const { index, sealed, unreadable } = await this.#workers.indexOf(this.#keys, segment.version, packed);
      for (const revision of unreadable) this.unreadable.add(revision);
      this.#unsaved.set(segment, packed);
      // One that changed meanwhile, or holds something unreadable, is not what its version stands for.
      if (records.length === segment.count && !unreadable.length) {
        void this.#copy
          .put(segment.version, packed, sealed)
          .then((isSaved) => isSaved && this.#unsaved.delete(segment));
      }
      return index;
    });
    return Promise.all(indexes);
  }

  #segmentOf(revision: number): Segment | undefined {
    return this.#segments.find((segment) => holds(segment, revision));
  }
}

/** One job for each segment, however many ask. One that fails may be tried again. */
function once<T>(jobs: Map<Segment, Promise<T>>, segment: Segment, start: () => Promise<T>): Promise<T> {
  const job = jobs.get(segment) ?? start();
  jobs.set(segment, job);
  job.catch(() => jobs.delete(segment));
  return job;
}
