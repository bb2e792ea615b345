// Runs on every page. Each page works without it, except for what needs the vault key.

import { find, text, toast } from "../lib/dom";
import { carryFingerprint, closed, storedKey } from "../lib/storage";
import { localizeTimes } from "../lib/time";

async function copy(button: HTMLElement): Promise<void> {
  const source = find(button.dataset.copy ?? "");
  if (!isSecureContext) {
    getSelection()?.selectAllChildren(source);
    toast(text("copy-by-hand"), "warning");
    return;
  }
  await navigator.clipboard.writeText(
    source instanceof HTMLInputElement ? source.value : (source.textContent ?? ""),
  );
  if (button.dataset.copied) return;
  const label = [...button.childNodes];
  button.dataset.copied = "yes";
  button.textContent = text("copied");
  setTimeout(() => {
    button.replaceChildren(...label);
    delete button.dataset.copied;
  }, 1_500);
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const copier = target.closest<HTMLElement>("[data-copy]");
  if (copier) void copy(copier);
  const opener = target.closest<HTMLElement>("[data-open]");
  if (opener) find<HTMLDialogElement>(opener.dataset.open ?? "").showModal();
  target.closest("[data-close]")?.closest("dialog")?.close();
});

document.addEventListener("submit", (event) => {
  const { dataset } = event.target as HTMLFormElement;
  if (dataset.confirm && !confirm(dataset.confirm)) return event.preventDefault();
  if ("signOut" in dataset) storedKey.forget();
  if ("needed" in dataset) dataset.submitted = "";
  closed.add(dataset.revokes ?? "");
});

localizeTimes();
carryFingerprint();
closed.addShown(document);

// An error page does not know who is signed in, and so has no say.
const { user } = document.body.dataset;
if (user !== undefined && !storedKey.read(user)) {
  storedKey.forget();
  // The question need not wait for libsodium: only its answer does.
  const gate = document.querySelector<HTMLElement>("#gate[data-needed]");
  if (gate) {
    gate.hidden = false;
    find("#vault-key").focus();
  }
}
