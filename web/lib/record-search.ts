// The records of one page, held in memory: the server cannot search what it cannot read.

import { foldTag } from "../formats/tags";
import { tagsOf, type VaultRecord } from "./records";

interface Entry {
  record: VaultRecord;
  words: string;
  tags: string[];
}

const fold = (words: string) => words.normalize("NFKC").toLowerCase().replaceAll("ς", "σ");

function wordsIn(value: unknown): string {
  // A contact's embedded photo would match almost any short search.
  if (typeof value === "string") return value.startsWith("data:image/") ? "" : value;
  return value && typeof value === "object" ? Object.values(value).map(wordsIn).join("\n") : "";
}

export class RecordSearch {
  readonly #entries = new Map<string, Entry>();
  readonly #tags = new Map<string, { spelling: string; count: number }>();
  readonly #folded = new Map<string, string>();
  #sorted: Entry[] = [];
  #isSorted = true;

  constructor(private readonly order: (left: VaultRecord, right: VaultRecord) => number) {}

  get size(): number {
    return this.#entries.size;
  }

  put(record: VaultRecord): void {
    if ((this.#entries.get(record.id)?.record.revision ?? 0) > record.revision) return;
    this.remove(record.id);
    const tags = tagsOf(record.body).map((spelling) => {
      const tag = this.#folded.get(spelling) ?? foldTag(spelling);
      const use = this.#tags.get(tag) ?? { spelling, count: 0 };
      use.count++;
      this.#folded.set(spelling, tag);
      this.#tags.set(tag, use);
      return tag;
    });
    const entry = { record, tags, words: fold(wordsIn({ ...record.body, kind: "" })) };
    this.#entries.set(record.id, entry);
    this.#sorted.push(entry);
    this.#isSorted = false;
  }

  remove(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    this.#entries.delete(id);
    this.#sorted = this.#sorted.filter((other) => other !== entry);
    for (const tag of entry.tags) {
      const use = this.#tags.get(tag);
      if (use && --use.count === 0) this.#tags.delete(tag);
    }
  }

  /** The records that hold every word of `query` and have all of `tags`. */
  find(query: string, tags: string[]): VaultRecord[] {
    if (!this.#isSorted) this.#sorted.sort((left, right) => this.order(left.record, right.record));
    this.#isSorted = true;
    const words = fold(query).split(/\s+/).filter(Boolean);
    const wanted = tags.map(foldTag);
    return this.#sorted
      .filter(
        (entry) =>
          wanted.every((tag) => entry.tags.includes(tag)) &&
          words.every((word) => entry.words.includes(word)),
      )
      .map((entry) => entry.record);
  }

  commonestTags(limit: number): string[] {
    const uses = [...this.#tags.values()].sort((left, right) => right.count - left.count);
    return uses.slice(0, limit).map((use) => use.spelling);
  }
}
