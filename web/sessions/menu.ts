// What can be done with a session, from the list and from its own page.

import { api, send } from "../lib/api";
import { act, download, fill, find, findAll, onSubmit, text } from "../lib/dom";
import type { Vault } from "../lib/vault";
import { createSession, lend, pageOf, pathOf, renameSession, type Session } from "./session";
import { openShareDialog } from "./share-dialog";

export interface Listener {
  changed(session: Session): unknown;
  deleted(session: Session): unknown;
  shared(session: Session, isShared: boolean): unknown;
}

const GAP = 6;

export class SessionMenu {
  readonly #menu = find("#session-menu");
  readonly #rename = find<HTMLDialogElement>("#rename");
  readonly #delete = find<HTMLDialogElement>("#delete");
  #session!: Session;
  #opener!: HTMLButtonElement;

  constructor(
    private readonly vault: Vault,
    private readonly listener: Listener,
  ) {
    for (const item of findAll<HTMLButtonElement>("[data-do]", this.#menu)) {
      item.onclick = () => {
        this.#menu.hidePopover();
        this.#opener.focus();
        void act(this.#opener, async () => this.#do(item.dataset.do ?? "", this.#session));
      };
    }
    this.#menu.addEventListener("keydown", (event) => this.#move(event));
    onSubmit(find("form", this.#rename), async () => {
      await renameSession(vault, this.#session, find<HTMLInputElement>("input", this.#rename).value.trim());
      this.#rename.close();
      await listener.changed(this.#session);
    });
    onSubmit(find("form", this.#delete), async () => {
      await api("DELETE", pathOf(this.#session.id));
      this.#delete.close();
      await listener.deleted(this.#session);
    });
  }

  open(opener: HTMLButtonElement, session: Session): void {
    this.#opener = opener;
    this.#session = session;
    const menu = this.#menu;
    find("[data-do=archive]", menu).hidden = session.archived;
    find("[data-do=unarchive]", menu).hidden = !session.archived;
    find("[data-do=side-task]", menu).hidden = !session.agentId;
    menu.showPopover();
    const { top, bottom, right } = opener.getBoundingClientRect();
    const fitsBelow = bottom + GAP + menu.offsetHeight <= innerHeight;
    menu.style.top = `${fitsBelow ? bottom + GAP : Math.max(top - GAP - menu.offsetHeight, GAP)}px`;
    menu.style.left = `${Math.max(right - menu.offsetWidth, GAP)}px`;
    find("button", menu).focus();
  }

  share(session: Session): void {
    openShareDialog(this.vault, session, (isShared) => this.listener.shared(session, isShared));
  }

  async #do(action: string, session: Session): Promise<unknown> {
    switch (action) {
      case "share":
        return this.share(session);
      case "export":
      case "export-full":
        return this.#export(session, action === "export" ? "summary" : "full");
      case "side-task":
        return location.assign(
          pageOf(await createSession(this.vault, session.agentId, text("side-task"), session.id)),
        );
      case "rename":
        find<HTMLInputElement>("input", this.#rename).value = session.title;
        show(this.#rename);
        return find<HTMLInputElement>("input", this.#rename).select();
      case "delete":
        fill(this.#delete, { title: session.title });
        return show(this.#delete);
      default:
        await api("PATCH", pathOf(session.id), { body: { archived: action === "archive" } });
        return this.listener.changed(session);
    }
  }

  async #export(session: Session, detail: string): Promise<void> {
    const call = { query: { detail }, headers: lend(this.vault, session) };
    const response = await send("GET", `${pathOf(session.id)}/export/markdown`, call);
    const name = response.headers.get("Content-Disposition")?.split("UTF-8''")[1] ?? "session.md";
    download(decodeURIComponent(name), await response.blob(), "text/markdown");
  }

  #move(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const items = findAll("button:not([hidden])", this.#menu);
    items.at((items.indexOf(event.target as HTMLElement) + step) % items.length)?.focus();
  }
}

function show(dialog: HTMLDialogElement): void {
  find("[data-problem]", dialog).hidden = true;
  dialog.showModal();
}
