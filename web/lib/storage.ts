// What this browser remembers. None of it needs libsodium, so every page can forget it.

const VAULT = "hashee.vault";
const REVOKED = "hashee.revoked:";
const FINGERPRINT = "hashee.fingerprint:";

export const storedKey = {
  read(userId: string): string | undefined {
    const [owner, sealed] = (localStorage.getItem(VAULT) ?? "").split(" ");
    return owner === userId ? sealed : undefined;
  },
  write: (userId: string, sealed: string) => localStorage.setItem(VAULT, `${userId} ${sealed}`),
  forget: () => localStorage.removeItem(VAULT),
  /** Call back when another tab forgets the key. */
  onForgotten(callback: () => void): void {
    addEventListener("storage", (event) => {
      if ((event.key ?? VAULT) === VAULT && !event.newValue) callback();
    });
  },
};

/** Scopes, as `grant/scope`, that this browser has seen revoked. Kept past sign-out: no server may revive one. */
export const revoked = {
  has: (name: string) => localStorage.getItem(REVOKED + name) !== null,
  add(names: string): void {
    for (const name of names.match(/\S+/g) ?? []) localStorage.setItem(REVOKED + name, "");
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
