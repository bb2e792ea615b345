// Getting the vault key: from this browser's storage, from the person, or by making their first.

import { HasheeError } from "../formats/errors";
import { newVaultKey, PublicKeys, type WireKeys } from "../formats/keys";
import { b64, seal, unb64, unhex, unseal, unutf8, utf8 } from "../formats/primitives";
import { api, discardPreloads } from "./api";
import { download, find, findAll, onSubmit, Problem, pageData, text } from "./dom";
import { onEvent } from "./events";
import { Vault } from "./sealing";
import { eraseLocalCopy, storedKey } from "./storage";
import { catchUp } from "./wrapping";

export type { Vault };

// A draft is a key that has been shown but not enrolled. A reload must show the same one, in case it was saved.
type Kept = "vault-key" | "draft-vault-key";

/** What nobody is waiting for gives way this long. */
const FIRST_DRAWING_MS = 150;

const facts = pageData<{ userId: string; keys: WireKeys | null; loginSecret: string }>("gate-facts");
let unlocking: Promise<Vault> | undefined;

/** Resolves once the key is at hand, and reveals the page's `[data-unlocked]`. Needs `vault/gate.html`. */
export function unlock(): Promise<Vault> {
  unlocking ??= Promise.resolve(stored() ?? (facts.keys ? ask() : create())).then(opened);
  return unlocking;
}

/** For pages that work without the key: it never asks. */
export async function unlockIfStored(): Promise<Vault | undefined> {
  return stored() && unlock();
}

function opened(vault: Vault): Vault {
  find("#gate").remove();
  for (const element of findAll("[data-unlocked]")) element.hidden = false;
  // Decrypted text must not outlive the key: not in another tab, nor in the back button's cache.
  storedKey.onForgotten(() => location.reload());
  addEventListener("pageshow", (event) => event.persisted && !stored() && location.reload());
  setTimeout(() => {
    onEvent((event) => event.type === "message.new" && catchUp(vault));
    void catchUp(vault);
  }, FIRST_DRAWING_MS);
  return vault;
}

function stored(): Vault | undefined {
  const key = recall("vault-key");
  const vault = key ? new Vault(key, facts.userId) : undefined;
  return vault && isEnrolled(vault) ? vault : undefined;
}

function isEnrolled(vault: Vault): boolean {
  return facts.keys !== null && vault.public.equals(PublicKeys.fromWire(facts.keys));
}

function ask(): Promise<Vault> {
  const field = find<HTMLInputElement>("#vault-key");
  const entered = whenSubmitted(async () => {
    field.select();
    const vault = new Vault(field.value, facts.userId);
    if (!isEnrolled(vault)) throw new HasheeError("KEY_INVALID");
    keep("vault-key", field.value);
    return vault;
  });
  field.focus();
  return entered;
}

function create(): Promise<Vault> {
  const key = recall("draft-vault-key") || newVaultKey();
  const vault = new Vault(key, facts.userId);
  keep("draft-vault-key", key);
  find("#new-vault-key").textContent = find<HTMLInputElement>("#vault-key").value = key;
  find("#download-vault-key").onclick = () => download("hashee-vault-key.txt", `${key}\n`);
  return whenSubmitted(async () => {
    await api("PUT", "/v1/me/keys", { body: vault.public.toWire() }).catch((error) => {
      throw error.code === "KEY_INVALID" ? new Problem(text("enrolled-elsewhere")) : error;
    });
    facts.keys = vault.public.toWire();
    keep("vault-key", key);
    return vault;
  });
}

function whenSubmitted(attempt: () => Promise<Vault>): Promise<Vault> {
  const form = find<HTMLFormElement>("#gate");
  form.hidden = false;
  discardPreloads();
  eraseLocalCopy(); // It may be of a vault that has been reset.
  return new Promise((resolve) => {
    onSubmit(form, async () => resolve(await attempt()));
    if ("submitted" in form.dataset) form.requestSubmit(); // `site.ts` shows it before this has loaded.
  });
}

function keep(purpose: Kept, key: string): void {
  storedKey.write(facts.userId, b64(seal(unhex(facts.loginSecret), utf8(key), purpose)));
}

function recall(purpose: Kept): string | undefined {
  const sealed = storedKey.read(facts.userId);
  try {
    return sealed && unutf8(unseal(unhex(facts.loginSecret), unb64(sealed), purpose));
  } catch {
    return undefined; // It was kept for the other purpose, or under an earlier login.
  }
}
