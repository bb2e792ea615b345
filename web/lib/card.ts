// The approval card. The server draws it; this signs, wraps and keeps it up to date.

import { HasheeError } from "../formats/errors";
import { b64 } from "../formats/primitives";
import { ONE_TIME, PERMANENT } from "../formats/scopes";
import { api, fragment } from "./api";
import { blindTagsOf, type Choice, consentTo, reject } from "./approving";
import { act, explain, fill, find, findAll, locale, onSubmit, Problem, text, toast } from "./dom";
import { onEvent } from "./events";
import { parseTags } from "./record-form";
import { pinnedAgent } from "./relations";
import type { Vault } from "./sealing";
import { closed } from "./storage";
import { localizeTimes } from "./time";
import { unlock } from "./vault";
import { wrapGrant } from "./wrapping";

const RECOUNT_MS = 200;

/** Bring `grants/card.html` to life. The element stays the same; its content follows the request. */
export function mountCard(card: HTMLElement): void {
  const { request } = card.dataset;
  draw(card);
  onEvent(({ type, payload }) => {
    const isNews =
      type === "request.closed" && payload.request_id === request && payload.status !== card.dataset.status;
    if (isNews) refresh(card).catch((error) => toast(explain(error), "error"));
  });
}

async function refresh(card: HTMLElement): Promise<void> {
  const fresh = await fragment(`/requests/${card.dataset.request}/card`);
  // An answer may be overtaken by the next, and only an open request can change.
  if (
    fresh.dataset.status === card.dataset.status ||
    !["pending", "wrapping"].includes(card.dataset.status ?? "")
  )
    return;
  const hadFocus = card.contains(document.activeElement) || card.ariaBusy === "true";
  card.replaceChildren(...fresh.childNodes);
  Object.assign(card.dataset, fresh.dataset);
  card.ariaBusy = null;
  draw(card);
  if (hadFocus) card.focus({ preventScroll: true });
}

function draw(card: HTMLElement): void {
  localizeTimes(card);
  closed.addShown(card);
  if (card.dataset.status === "pending") {
    void offerApproval(card);
    offerRejection(card);
  } else if (card.dataset.status === "wrapping") void resume(card);
}

async function offerApproval(card: HTMLElement): Promise<void> {
  const { request = "", agent = "" } = card.dataset;
  const form = find<HTMLFormElement>("[data-approve]", card);
  const rows = findAll("[data-scope]", form);
  const vault = await unlock();
  for (const row of rows) watch(row, vault, request);

  let grant: Awaited<ReturnType<typeof consentTo>> | undefined;
  onSubmit(form, () =>
    answering(card, async () => {
      const choices = rows.filter((row) => control(row, "include")?.checked).map(choiceOf);
      if (!choices.length) throw new Problem(text("choose-a-scope"));
      if (!grant) {
        const pin = await pinnedAgent(vault, agent);
        // The person decided by the name on the card, so it has to be the name that they signed.
        if (pin.agentName !== card.dataset.agentName) throw new HasheeError("PEER_KEY_CHANGED");
        grant = await consentTo(vault, request, pin, choices);
      }
      find<HTMLFieldSetElement>("fieldset", form).disabled = true;
      await wrapWithProgress(card, vault, grant.grantId, grant.toWrap);
    }),
  );
  find<HTMLButtonElement>("button.primary", form).disabled = false;
}

function offerRejection(card: HTMLElement): void {
  const form = find<HTMLFormElement>("[data-reject]", card);
  const reason = find<HTMLTextAreaElement>("textarea", form);
  onSubmit(form, () => answering(card, () => reject(card.dataset.request ?? "", reason.value)));
}

async function resume(card: HTMLElement): Promise<void> {
  const { grant = "", toWrap } = card.dataset;
  const button = find<HTMLButtonElement>("[data-resume]", card);
  const vault = await unlock();
  const finish = () =>
    act(button, () => answering(card, () => wrapWithProgress(card, vault, grant, Number(toWrap))));
  button.onclick = finish;
  await finish();
}

async function answering(card: HTMLElement, answer: () => Promise<unknown>): Promise<void> {
  card.ariaBusy = "true";
  try {
    await answer().catch((error) => {
      if (error.code !== "REQUEST_CLOSED") throw error;
      toast(explain(error), "warning");
    });
    await refresh(card);
    if (card.ariaBusy) throw new Problem(text("unfinished"));
  } finally {
    card.ariaBusy = null;
  }
}

async function wrapWithProgress(
  card: HTMLElement,
  vault: Vault,
  grantId: string,
  total: number,
): Promise<void> {
  const panel = card.querySelector<HTMLElement>("[data-progress]");
  if (!panel) return; // It was finished elsewhere meanwhile.
  const bar = find<HTMLProgressElement>("progress", panel);
  const advance = (count: number) => {
    bar.value += count;
    fill(panel, { progress: text("wrapped", { count: Math.min(bar.value, total), total }) });
  };
  bar.max = Math.max(total, 1);
  advance(0);
  panel.hidden = false;
  await wrapGrant(vault, grantId, advance);
}

const control = (row: Element, name: string) => row.querySelector<HTMLInputElement>(`[data-choice=${name}]`);

function choiceOf(row: HTMLElement): Choice {
  const typed = control(row, "tags")?.value.trim() ?? "";
  const tags = parseTags(typed);
  // No tags means every item, which is not what someone who typed something meant.
  if (typed && !tags.length) throw new Problem(text("name-a-tag"));
  return {
    id: row.dataset.scope ?? "",
    durationDays: Number(control(row, "duration")?.value),
    lookbackDays: Number(control(row, "lookback")?.value ?? 0),
    tags,
  };
}

/** Keep a scope's words and its count true to what is chosen. */
function watch(row: HTMLElement, vault: Vault, requestId: string): void {
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function count(): Promise<string> {
    const choice = choiceOf(row);
    const query = {
      scope: choice.id,
      lookback_days: choice.lookbackDays,
      tag: blindTagsOf(vault, choice).map(b64),
    };
    const covered = await api<{ count: number }>("GET", `/v1/grant-requests/${requestId}/coverage`, {
      query,
    });
    return covered.count.toLocaleString(locale());
  }

  function update(): void {
    const days = Number(control(row, "duration")?.value);
    find("[data-if=once]", row).hidden = days !== ONE_TIME;
    find("[data-if=lasting]", row).hidden = days === ONE_TIME;
    find("[data-if=permanent]", row).hidden = days !== PERMANENT;
  }

  function recount(): void {
    clearTimeout(timer);
    fill(row, { count: "…" });
    const mine = setTimeout(async () => {
      const words = await count().catch(() => "?");
      if (timer === mine) fill(row, { count: words });
    }, RECOUNT_MS);
    timer = mine;
  }

  control(row, "duration")?.addEventListener("input", update);
  control(row, "lookback")?.addEventListener("input", recount);
  control(row, "tags")?.addEventListener("input", recount);
  // Enter in this field must not approve before the person has seen what the tags cover.
  control(row, "tags")?.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && event.preventDefault(),
  );
  // Choices can be made before the vault is unlocked.
  update();
  if (row.querySelector("[data-choice=lookback] :checked:not([selected])") || control(row, "tags")?.value)
    recount();
}
