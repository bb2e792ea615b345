// What this browser remembers. None of it needs libsodium, so every page can forget it.

const VAULT = "hashee.vault";
const CLOSED = "hashee.closed:";
const FINGERPRINT = "hashee.fingerprint:";

/** The IndexedDB database of `local-copy.ts`. */
export const LOCAL_COPY = "hashee.copy";

export function eraseLocalCopy(): void {
  try {
    indexedDB.deleteDatabase(LOCAL_COPY);
  } catch {
    // A browser that refuses IndexedDB holds no copy.
  }
}

export const storedKey = {
  read(userId: string): string | undefined {
    const [owner, sealed] = (localStorage.getItem(VAULT) ?? "").split(" ");
    return owner === userId ? sealed : undefined;
  },
  write: (userId: string, sealed: string) => localStorage.setItem(VAULT, `${userId} ${sealed}`),
  forget(): void {
    localStorage.removeItem(VAULT);
    eraseLocalCopy();
  },
  /** Call back when another tab forgets the key. */
  onForgotten(callback: () => void): void {
    addEventListener("storage", (event) => {
      if ((event.key ?? VAULT) === VAULT && !event.newValue) callback();
    });
  },
};

/**
 * Scopes, as `grant/scope`, that get no more keys from this browser: those seen revoked, and one-time scopes
 * that have all theirs. Kept past sign-out, since no server may revive one.
 */
export const closed = {
  has: (name: string) => localStorage.getItem(CLOSED + name) !== null,
  add(names: string): void {
    for (const name of names.match(/\S+/g) ?? []) localStorage.setItem(CLOSED + name, "");
  },
  addShown(within: ParentNode): void {
    for (const row of within.querySelectorAll<HTMLElement>("[data-closed]"))
      closed.add(row.dataset.closed ?? "");
  },
};

/** A connect link's fragment never reaches the server, so the tab has to carry it through signing in. */
export function carryFingerprint(): void {
  const path = new URLSearchParams(location.search).get("next") ?? location.pathname;
  if (location.hash && path.endsWith("/connect")) sessionStorage.setItem(FINGERPRINT + path, location.hash);
}

export function carriedFingerprint(): string {
  return (location.hash || sessionStorage.getItem(FINGERPRINT + location.pathname) || "").slice(1);
}
