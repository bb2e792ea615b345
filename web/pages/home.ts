import { TITLE_ROLE, type WireItem } from "../formats/items";
import { CONVERSATIONS } from "../formats/scopes";
import { explain, findAll, pageData } from "../lib/dom";
import { unlock, unlockIfStored, type Vault } from "../lib/vault";

function showTitles(vault: Vault): void {
  const links = findAll("[data-title-of]");
  if (!links.length) return;
  const titles = pageData<Record<string, WireItem>>("link-titles");
  for (const link of links) {
    const sessionId = link.dataset.titleOf ?? "";
    const wire = titles[sessionId];
    try {
      if (wire)
        link.textContent = String(
          vault.open(wire, { collection: CONVERSATIONS, sessionId, role: TITLE_ROLE }).body.title,
        );
    } catch (error) {
      link.textContent = explain(error);
    }
  }
}

/** This page is of use without the key, so it asks only when told to. */
async function unlockOnRequest(button: HTMLElement): Promise<Vault> {
  button.hidden = false;
  await new Promise((clicked) => button.addEventListener("click", clicked));
  button.hidden = true;
  return unlock();
}

const button = document.getElementById("unlock");

if (button) showTitles((await unlockIfStored()) ?? (await unlockOnRequest(button)));
else {
  // A new account: the page holds nothing but the making of its key.
  await unlock();
  location.reload();
}
