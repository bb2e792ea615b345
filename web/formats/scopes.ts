// What each scope reaches. It is compiled in, not fetched, so that no server can widen a scope.

export const CONVERSATIONS = "conversations";
export const ONE_TIME = 0;
export const PERMANENT = -1;

export interface Scope {
  /** Where its sealed items are; null if the server knows the answer anyway. */
  collection: string | null;
  ownSessionsOnly: boolean;
}

export const SCOPES: ReadonlyMap<string, Scope> = new Map([
  ["profile:read", { collection: null, ownSessionsOnly: false }],
  ["profile:read.full", { collection: "profile", ownSessionsOnly: false }],
  ["contacts:read", { collection: "contacts", ownSessionsOnly: false }],
  ["conversations:read", { collection: CONVERSATIONS, ownSessionsOnly: true }],
  ["conversations:read.all", { collection: CONVERSATIONS, ownSessionsOnly: false }],
  ["knowledge:read", { collection: "knowledge", ownSessionsOnly: false }],
  ["notification:read", { collection: null, ownSessionsOnly: false }],
]);
