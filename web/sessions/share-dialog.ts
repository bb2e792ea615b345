import { api } from "../lib/api";
import { act, clone, fill, find, findAll, locale, onSubmit, showProblem, text, toast } from "../lib/dom";
import { formatTime } from "../lib/time";
import type { Vault } from "../lib/vault";
import { lend, pathOf, type Session } from "./session";

interface Share {
  url: string;
  isBehind: boolean;
  maskedSecrets: number;
  viewCount: number;
  lastViewedAt: string | null;
  expiresAt: string | null;
}

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

/** The dialog is made anew and removed on closing, so a late answer can only reach the one that asked. */
export function openShareDialog(vault: Vault, session: Session, onKnown: (isShared: boolean) => void): void {
  const dialog = clone("share-dialog", { title: session.title }) as HTMLDialogElement;
  const path = `${pathOf(session.id)}/share`;
  const headers = lend(vault, session);
  const show = (share: Share | null) => {
    draw(dialog, share);
    onKnown(share !== null);
  };
  const reload = async () => show(await api<Share | null>("GET", path, { headers }));
  // The link was made, revoked or expired elsewhere: say so, and show how it stands now.
  const change = (method: string, body?: unknown) =>
    api<Share>(method, path, { headers, body }).then(show, async (error) => {
      if (["SHARE_MODE_CONFLICT", "SHARE_NOT_FOUND"].includes(error.code)) await reload();
      throw error;
    });

  const form = find<HTMLFormElement>("form", dialog);
  const isPublic = find<HTMLInputElement>("[value=public]", form);
  const days = find<HTMLInputElement>("[name=days]", form);
  form.onchange = () => {
    days.disabled = !isPublic.checked;
  };
  onSubmit(form, async () => {
    find("[data-problem]", dialog).hidden = true;
    const body = isPublic.checked ? { publicLink: true, expiresInDays: days.valueAsNumber } : {};
    await change("POST", body).catch((error) => showProblem(dialog, error));
  });

  const refresh = find<HTMLButtonElement>("[data-do=refresh]", dialog);
  refresh.onclick = () =>
    act(refresh, async () => {
      await change("PUT");
      toast(text("link-refreshed"));
    });
  const revoke = find<HTMLButtonElement>("[data-do=revoke]", dialog);
  revoke.onclick = () =>
    confirm(text("confirm-revoke-link")) &&
    act(revoke, async () => {
      await api("DELETE", path);
      show(null);
      toast(text("link-revoked"));
    });

  find("[data-if=loopback]", dialog).hidden = !LOOPBACK.test(new URL(dialog.dataset.baseUrl ?? "").hostname);
  dialog.onclose = () => dialog.remove();
  find("main").append(dialog);
  dialog.showModal();
  reload().catch((error) => {
    find("[data-state=loading]", dialog).hidden = true;
    showProblem(dialog, error);
  });
}

function draw(dialog: HTMLElement, share: Share | null): void {
  const shown = find(`[data-state=${share ? "live" : "none"}]`, dialog);
  const isNew = shown.hidden;
  for (const state of findAll("[data-state]", dialog)) state.hidden = state !== shown;
  if (isNew) find(".primary", shown).focus();
  find<HTMLAnchorElement>("a", dialog).href = share?.url ?? "";
  fill(dialog, { url: share?.url ?? "" });
  if (!share) return;
  const { expiresAt, lastViewedAt, viewCount: count } = share;
  fill(dialog, {
    readers: expiresAt
      ? text("readers-public", { time: formatTime(expiresAt, "moment") })
      : text("readers-login"),
    views: lastViewedAt ? text("views-last", { count, time: formatTime(lastViewedAt, "ago") }) : "0",
    masked: share.maskedSecrets.toLocaleString(locale()),
  });
  find("[data-if=behind]", dialog).hidden = !share.isBehind;
  for (const notice of findAll("[data-if=public]", dialog)) notice.hidden = !expiresAt;
}
