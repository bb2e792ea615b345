// The list of sessions. Titles are searched here, since the server cannot read them.

import { itemFromWire } from "../formats/items";
import { api } from "../lib/api";
import { clone, find, findAll, onSubmit, Problem, pageData, showProblem, text } from "../lib/dom";
import { onEvent } from "../lib/events";
import { afterDrawing } from "../lib/tasks";
import { formatTime } from "../lib/time";
import { unlock } from "../lib/vault";
import { SessionMenu } from "../sessions/menu";
import { reconcile } from "../sessions/reconcile";
import {
  asText,
  createSession,
  openSession,
  pageOf,
  pathOf,
  type SessionsPage,
  titleFacts,
  titleIn,
  type WireSession,
} from "../sessions/session";

interface Entry {
  wire: WireSession;
  /** Decrypted but not yet verified: for searching only. */
  words: string;
  row?: HTMLElement;
}

const ROWS = 50;
const FIRST_PAGE = 50; // `sessions/list.html` preloads it.
const LATEST = 100;
const SETTLE_MS = 300;

const page = find("#sessions");
const search = find<HTMLInputElement>("#search");
const shared = new Set(pageData<string[]>("shared-sessions"));
const entries = new Map<string, Entry>();
const unreadable = new Set<string>();
const vault = await unlock();
let shelf = "active";
let rows = ROWS;

const fold = (words: string) => words.normalize("NFKC").toLowerCase();
const shelfOf = ({ archivedAt, parentId }: WireSession) =>
  archivedAt ? "archived" : parentId ? "side" : "active";

const menu = new SessionMenu(vault, {
  changed: ({ id }) => reload(id),
  deleted({ id }) {
    const gone = new Set([id]);
    for (const parentId of gone) {
      entries.delete(parentId);
      for (const { wire } of entries.values()) if (wire.parentId === parentId) gone.add(wire.id);
    }
    draw();
  },
  shared({ id }, isShared) {
    shared[isShared ? "add" : "delete"](id);
    const row = entries.get(id)?.row;
    if (row) find("[data-if=shared]", row).hidden = !isShared;
  },
});

function add(wire: WireSession): void {
  const known = entries.get(wire.id)?.wire;
  const { title, updatedAt, archivedAt } = wire;
  if (known?.title.signature === title.signature && known.updatedAt === updatedAt) {
    if (known.archivedAt === archivedAt) return;
  }
  try {
    const { body } = vault.openUnverified(itemFromWire(title), titleFacts(wire.id));
    entries.set(wire.id, {
      wire,
      words: fold(`${titleIn(body)} ${wire.agentName ?? asText(body.agentName)}`),
    });
  } catch {
    unreadable.add(wire.id);
  }
}

async function reload(id: string): Promise<void> {
  add(await api<WireSession>("GET", pathOf(id)));
  draw();
}

function verified(entry: Entry | undefined) {
  try {
    return entry && openSession(vault, entry.wire);
  } catch {
    if (entry && entries.delete(entry.wire.id)) unreadable.add(entry.wire.id);
    return undefined;
  }
}

function rowOf(entry: Entry): HTMLElement | undefined {
  const session = verified(entry);
  if (!session) return undefined;
  const { wire } = entry;
  const parent = verified(entries.get(wire.parentId ?? ""));
  const about = [
    wire.agentName ?? session.sourceName,
    formatTime(wire.updatedAt, "ago"),
    wire.parentId && (parent ? text("side-task-of", { title: parent.title }) : text("side-task")),
  ];
  const row = clone("row", { title: session.title, about: about.filter(Boolean).join(" · ") });
  find<HTMLAnchorElement>("a", row).href = pageOf(session.id);
  find("[data-if=shared]", row).hidden = !shared.has(session.id);
  find("[data-if=archived]", row).hidden = !session.archived;
  const button = find<HTMLButtonElement>("button", row);
  button.ariaLabel = text("actions-for", { title: session.title });
  button.onclick = () => menu.open(button, session);
  return row;
}

function draw(): void {
  const wanted = fold(search.value).split(/\s+/).filter(Boolean);
  const matches = ({ wire, words }: Entry) =>
    wanted.length ? wanted.every((word) => words.includes(word)) : shelfOf(wire) === shelf;
  const found = [...entries.values()]
    .filter(matches)
    .map((entry) => [Date.parse(entry.wire.updatedAt), entry] as const);
  found.sort(([left], [right]) => right - left);
  const shown = found.slice(0, rows).flatMap(([, entry]) => {
    entry.row ??= rowOf(entry);
    return entry.row ?? [];
  });
  reconcile(find("#rows"), shown);

  const isLoading = page.ariaBusy === "true";
  for (const button of findAll("[data-shelf]")) {
    button.ariaPressed = String(!wanted.length && button.dataset.shelf === shelf);
  }
  find("#rows").hidden = !shown.length;
  find("#more").hidden = found.length <= rows;
  find("#empty").hidden = isLoading || entries.size > 0;
  find("#no-match").hidden = isLoading || !entries.size || found.length > 0;
  find("#count").textContent = isLoading
    ? text("sessions-loading", { total: entries.size })
    : text("sessions-count", { total: found.length });
  if (unreadable.size)
    showProblem(page, new Problem(text("sessions-unreadable", { count: unreadable.size })));
}

const fetchPage = (query: { limit?: number; cursor?: string }) =>
  api<SessionsPage>("GET", "/v1/sessions", { query });

function show({ sessions, nextCursor }: SessionsPage): void {
  sessions.forEach(add);
  if (!nextCursor) page.ariaBusy = "false";
  draw();
}

async function load(): Promise<void> {
  let latest = await fetchPage({ limit: FIRST_PAGE });
  show(latest);
  await afterDrawing();
  let next = latest.nextCursor && fetchPage({ cursor: latest.nextCursor });
  while (next) {
    latest = await next;
    next = latest.nextCursor && fetchPage({ cursor: latest.nextCursor }); // Fetched while this one is opened.
    show(latest);
  }
}

function redraw(change: () => unknown): void {
  rows = ROWS;
  change();
  draw();
}

search.oninput = () => redraw(() => undefined);
for (const button of findAll("[data-shelf]")) {
  button.onclick = () =>
    redraw(() => {
      shelf = button.dataset.shelf ?? shelf;
      search.value = "";
    });
}
find("#more").onclick = () => {
  rows += 4 * ROWS;
  draw();
};

if (document.querySelector("#new-agent")) {
  const name = find<HTMLInputElement>("#new-name");
  onSubmit(find("#new form"), async () => {
    const agentId = find<HTMLSelectElement>("#new-agent").value;
    location.assign(pageOf(await createSession(vault, agentId, name.value.trim() || name.placeholder)));
  });
}

// An import announces thousands of sessions, and one request covers all that are near the top.
let isSettling = false;
onEvent(({ type }) => {
  if (isSettling || (type !== "message.new" && type !== "session.updated")) return;
  isSettling = true;
  setTimeout(async () => {
    isSettling = false;
    const latest = await fetchPage({ limit: LATEST }).catch(() => undefined);
    latest?.sessions.forEach(add);
    draw();
  }, SETTLE_MS);
});

await load().catch((error) => showProblem(page, error));
