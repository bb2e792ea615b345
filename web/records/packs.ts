// Sealed records as bytes, as the server sends them and the local copy keeps them: each revision, then its item.

import type { SealedItem } from "../formats/items";
import { type Bytes, frame, Reader } from "../formats/primitives";

export type Packed = [revision: number, item: Bytes];

export const pack = (records: Packed[]): Bytes => frame(...records.flat());

export function unpack(bytes: Bytes): Packed[] {
  const reader = new Reader(bytes, "page");
  const records: Packed[] = [];
  while (!reader.isAtEnd) records.push([reader.number(), reader.bytes()]);
  return records;
}

export function itemOf(bytes: Bytes): SealedItem {
  const reader = new Reader(bytes, "item");
  const [header, body, signature, box] = [reader.bytes(), reader.bytes(), reader.bytes(), reader.bytes()];
  return { header, body, signature, private: box.length ? box : null };
}
