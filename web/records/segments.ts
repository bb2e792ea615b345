// Fetching a collection, by the segments that `vault/segments.py` cuts it into.

import { Reader } from "../formats/primitives";
import { api, bytes } from "../lib/api";
import { type Packed, unpack } from "./packs";

/** The records whose revisions run from `first` to `last`. Its version changes whenever they do. */
export interface Segment {
  first: number;
  last: number;
  count: number;
  version: string;
}

const FIRST_PAGE = 100; // `vault/records.html` preloads it.
const PAGE_ITEMS = 1_000;

export const holds = ({ first, last }: Segment, revision: number) => first <= revision && revision <= last;
const countOf = (run: Segment[]) => run.reduce((total, { count }) => total + count, 0);

/** The newest first. */
export const fetchSegments = (collection: string) =>
  api<Segment[]>("GET", `/v1/items/${collection}/segments`);

export async function fetchNewest(collection: string): Promise<{ records: Packed[]; isAll: boolean }> {
  const { records, next } = await fetchPage(collection, FIRST_PAGE);
  return { records, isAll: !next };
}

/** The records of neighbouring segments. If some have gone since, older ones may follow them. */
export async function fetchRun(collection: string, run: Segment[]): Promise<Packed[]> {
  const found: Packed[] = [];
  const [first, count] = [run.at(-1)?.first ?? 0, countOf(run)];
  let cursor = (run[0]?.last ?? 0) + 1;
  while (cursor > first && found.length < count) {
    const { records, next } = await fetchPage(collection, count - found.length, cursor);
    found.push(...records);
    cursor = next;
  }
  return found;
}

/** The wanted segments, in runs of neighbours that one page can hold. */
export function runsOf(segments: Segment[], wanted: Set<Segment>): Segment[][] {
  const runs: Segment[][] = [[]];
  for (const segment of segments) {
    if (!wanted.has(segment) || countOf(runs.at(-1) ?? []) + segment.count > PAGE_ITEMS) runs.push([]);
    if (wanted.has(segment)) runs.at(-1)?.push(segment);
  }
  return runs.filter((run) => run.length);
}

async function fetchPage(collection: string, limit: number, cursor?: number) {
  const query = { order: "newest", limit, cursor };
  const reader = new Reader(await bytes(`/v1/items/${collection}/packed`, { query }), "page");
  return { next: reader.number(), records: unpack(reader.bytes()) };
}
