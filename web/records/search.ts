// The records of one page, held in memory: the server cannot search what it cannot read.

import { foldTag } from "../formats/tags";
import { type Entry, fold } from "./entries";

interface Tag {
  spelling: string;
  count: number;
}

export class RecordSearch {
  readonly #entries = new Map<string, Entry>();
  /** The last revision of each removed record, which may still be on its way here. */
  readonly #removed = new Map<string, number>();
  readonly #tags = new Map<string, Tag>();
  readonly #bySpelling = new Map<string, Tag>();
  #sorted: Entry[] = [];
  #isSorted = true;

  constructor(private readonly order: (left: Entry, right: Entry) => number) {}

  get size(): number {
    return this.#entries.size;
  }

  put(entry: Entry): void {
    const known = this.#entries.get(entry.id);
    if ((known?.revision ?? this.#removed.get(entry.id) ?? 0) >= entry.revision) return;
    if (known) this.remove(entry.id);
    for (const spelling of entry.tags) {
      const tag = this.#tag(spelling);
      if (!tag.count++) tag.spelling = spelling;
    }
    this.#entries.set(entry.id, entry);
    this.#sorted.push(entry);
    this.#isSorted = false;
  }

  get(id: string): Entry | undefined {
    return this.#entries.get(id);
  }

  remove(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    this.#entries.delete(id);
    this.#removed.set(id, entry.revision);
    this.#sorted.splice(this.#sorted.indexOf(entry), 1);
    for (const spelling of entry.tags) this.#tag(spelling).count--;
  }

  /** The records that hold every word of `query` and have all of `tags`. */
  find(query: string, tags: string[]): Entry[] {
    if (!this.#isSorted) this.#sorted.sort(this.order);
    this.#isSorted = true;
    const words = fold(query).split(/\s+/).filter(Boolean);
    const wanted = tags.map((spelling) => this.#tag(spelling));
    if (!words.length && !wanted.length) return [...this.#sorted];
    return this.#sorted.filter(
      (entry) =>
        wanted.every((tag) => entry.tags.some((spelling) => this.#tag(spelling) === tag)) &&
        words.every((word) => entry.words.includes(word)),
    );
  }

  commonestTags(limit: number): string[] {
    const used = [...this.#tags.values()].filter(({ count }) => count);
    used.sort((left, right) => right.count - left.count);
    return used.slice(0, limit).map(({ spelling }) => spelling);
  }

  #tag(spelling: string): Tag {
    let tag = this.#bySpelling.get(spelling);
    if (!tag) {
      tag = this.#tags.get(foldTag(spelling)) ?? { spelling, count: 0 };
      this.#tags.set(foldTag(spelling), tag);
      this.#bySpelling.set(spelling, tag);
    }
    return tag;
  }
}
