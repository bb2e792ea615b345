// Reading a record's body, in which any field may be missing or of another type.

import type { Json } from "../formats/items";

export interface Labelled {
  label: string;
  value: string;
}

export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

export function entriesOf(value: unknown): Labelled[] {
  const entries: Json[] = Array.isArray(value) ? value : [];
  return entries.map((entry) => ({ label: textOf(entry?.label), value: textOf(entry?.value) }));
}

export function tagsOf(body: Json): string[] {
  return Array.isArray(body.tags) ? body.tags.filter((tag) => typeof tag === "string") : [];
}

export function titleOf(body: Json): string {
  return (
    textOf(body.title || body.name || body.organization || body.url) || entriesOf(body.emails)[0]?.value || ""
  );
}
