// What searching and sorting need to know of a record.

import { type Bytes, frame, Reader } from "../formats/primitives";
import { tagsOf, titleOf } from "../lib/record-body";
import type { VaultRecord } from "../lib/records";

/** Raise it with any change to what `entryOf` gives, so that stored indexes are made anew. */
export const INDEX_FORMAT = 1;

/** Decrypted but not verified: nothing of it is shown as a record. */
export interface Entry {
  id: string;
  revision: number;
  timeMs: number;
  /** Empty if the record names none. */
  kind: string;
  /** What a contact is sorted by. */
  name: string;
  tags: string[];
  words: string;
}

type Row = [
  id: string,
  revision: number,
  timeMs: number,
  kind: string,
  name: string,
  tags: string[],
  end: number,
];

export const fold = (words: string) => words.normalize("NFKC").toLowerCase().replaceAll("ς", "σ");

export function entryOf({ id, revision, timeMs, body }: VaultRecord, collection: string): Entry {
  const name = collection === "contacts" ? titleOf(body) : "";
  const words = fold(wordsIn({ ...body, kind: "" }));
  return { id, revision, timeMs, kind: String(body.kind ?? ""), name, tags: tagsOf(body), words };
}

function wordsIn(value: unknown): string {
  // A contact's embedded photo would match almost any short search.
  if (typeof value === "string") return value.startsWith("data:image/") ? "" : value;
  return value && typeof value === "object" ? Object.values(value).map(wordsIn).join("\n") : "";
}

/** The words lie apart from the JSON, as one text, which is read back many times faster. */
export function encodeIndex(entries: Entry[]): Bytes {
  let end = 0;
  const rows = entries.map(({ id, revision, timeMs, kind, name, tags, words }): Row => {
    end += words.length;
    return [id, revision, timeMs, kind, name, tags, end];
  });
  return frame(JSON.stringify(rows), entries.map(({ words }) => words.toWellFormed()).join(""));
}

export function decodeIndex(index: Bytes): Entry[] {
  const reader = new Reader(index, "index");
  const rows: Row[] = JSON.parse(reader.text());
  const all = reader.text();
  return rows.map(([id, revision, timeMs, kind, name, tags, end], at) => {
    const words = all.slice(rows[at - 1]?.[6] ?? 0, end);
    return { id, revision, timeMs, kind, name, tags, words };
  });
}
