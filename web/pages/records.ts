// The notes, bookmarks and contacts pages.

import type { Json } from "../formats/items";
import { foldTag } from "../formats/tags";
import { clone, explain, find, locale, text } from "../lib/dom";
import { entriesOf, tagsOf, textOf, titleOf } from "../lib/record-body";
import { mountEditor } from "../lib/record-editor";
import { Collection, type VaultRecord } from "../lib/records";
import { afterDrawing } from "../lib/tasks";
import { formatTime } from "../lib/time";
import { unlock } from "../lib/vault";
import type { Entry } from "../records/entries";
import { RecordLoader } from "../records/loader";
import { RecordSearch } from "../records/search";

const ROWS_AT_ONCE = 50;
const TAGS_SHOWN = 12;
const REDRAW_MS = 400;

const { kind = "", collection: name = "" } = find("#records").dataset;
const collection = new Collection(await unlock(), name);
const loader = new RecordLoader(collection);
const collator = kind === "contact" && new Intl.Collator(locale());
const search = new RecordSearch(
  collator
    ? (left, right) => collator.compare(left.name, right.name)
    : (left, right) => right.timeMs - left.timeMs || right.revision - left.revision,
);
const query = find<HTMLInputElement>("#search");
const chosenTags = new Map<string, string>();
let rows = ROWS_AT_ONCE;
let loading = true;
let drawings = 0;

const edit = mountEditor(collection, kind, (id, record) => {
  replace(id, record);
  void draw();
});

function replace(id: string, record?: VaultRecord): void {
  const old = search.get(id);
  if (old) loader.erase(old.revision);
  if (record) search.put(loader.adopt(record));
  else search.remove(id);
}

// Headings, bullets, check boxes and emphasis are noise on one line.
const MARKDOWN_MARKS = /^[ \t]*(?:#{1,6}|>|[-*+](?: \[[ x]\])?) |\*\*|`/gm;

function summaryOf(body: Json): string {
  if (kind !== "contact") return textOf(body.body).slice(0, 300).replace(MARKDOWN_MARKS, "");
  const [email, phone] = [body.emails, body.phones].map((list) => entriesOf(list)[0]?.value);
  return [body.job_title, body.organization, email, phone].map(textOf).filter(Boolean).join(" · ");
}

/** Only web addresses become links: `javascript:` and its like would run beside the vault key. */
function webAddress(typed: string): string | undefined {
  const address = /^[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)/.test(typed) ? `https://${typed}` : typed;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url && ["http:", "https:"].includes(url.protocol) ? url.href : undefined;
}

function tagButton(spelling: string): HTMLElement {
  const tag = foldTag(spelling);
  const button = clone("tag");
  button.textContent = spelling;
  button.dataset.focus = `tag:${tag}`;
  button.ariaPressed = String(chosenTags.has(tag));
  button.onclick = () => {
    if (!chosenTags.delete(tag)) chosenTags.set(tag, spelling);
    narrow();
  };
  return button;
}

function rowOf(record: VaultRecord): HTMLElement {
  const { body } = record;
  const row = clone("row", {
    title: titleOf(body).slice(0, 300) || text("untitled"),
    summary: summaryOf(body),
    address: textOf(body.url),
    time: formatTime(record.timeMs, "ago"),
  });
  const opener = find(".stretch", row);
  opener.onclick = () => edit(record);
  opener.dataset.focus = record.id;
  const href = webAddress(textOf(body.url).trim());
  if (href) find<HTMLAnchorElement>("[data-slot=address]", row).href = href;
  find(".tags", row).append(...tagsOf(body).slice(0, TAGS_SHOWN).map(tagButton));
  return row;
}

/** Search, and show what is found once it is verified. A later call overtakes an earlier one. */
async function draw(): Promise<void> {
  const [drawing, isPartial] = [++drawings, loading];
  const found = search.find(query.value, [...chosenTags.values()]);
  const wanted = found.slice(0, rows);
  const opened = await Promise.all(wanted.map((entry) => loader.open(entry))).catch((error) =>
    warn(explain(error)),
  );
  if (!opened || drawing !== drawings) return;
  const outdated = wanted.flatMap(({ id, revision }, at) =>
    opened[at]?.revision === revision ? [] : { id, record: opened[at] },
  );
  for (const { id, record } of outdated) replace(id, record);
  if (outdated.length) return draw();
  show(
    opened.filter((record) => record !== undefined),
    found.length,
    isPartial,
  );
}

function show(shown: VaultRecord[], count: number, isPartial: boolean): void {
  const focused = (document.activeElement as HTMLElement | null)?.dataset.focus;
  const tags = new Map([
    ...search.commonestTags(TAGS_SHOWN).map((tag) => [foldTag(tag), tag] as const),
    ...chosenTags,
  ]);
  find("#tags").replaceChildren(...[...tags.values()].map(tagButton));
  find("#rows").replaceChildren(...shown.map(rowOf));
  if (focused)
    document
      .querySelector<HTMLElement>(`[data-focus="${CSS.escape(focused)}"]`)
      ?.focus({ preventScroll: true });

  const total = search.size;
  find("#count").textContent = text(isPartial ? "loading" : count < total ? "some" : "all", { count, total });
  find("#records").ariaBusy = String(isPartial);
  find("#rows").hidden = !shown.length;
  find("#more").hidden = count <= rows;
  find("#filters").hidden = !isPartial && !total;
  find("#empty").hidden = isPartial || total > 0;
  find("#no-match").hidden = isPartial || !total || shown.length > 0;
  if (loader.unreadable.size) warn(text("unreadable", { count: loader.unreadable.size }));
}

function warn(words: string): void {
  Object.assign(find("#warning"), { textContent: words, hidden: false });
}

function narrow(): void {
  rows = ROWS_AT_ONCE;
  void draw();
}

query.oninput = narrow;
find("#add").onclick = () => edit();
find("#more").onclick = () => {
  rows += 4 * ROWS_AT_ONCE;
  void draw();
};

function add(entries: Entry[]): void {
  // Notes and bookmarks share a collection.
  for (const entry of entries) if ((entry.kind || kind) === kind) search.put(entry);
}

async function load(): Promise<void> {
  const { entries, isAll } = await loader.newest();
  add(entries);
  loading = !isAll;
  await draw();
  if (isAll) return;
  await afterDrawing();
  let drawnAt = performance.now();
  for await (const more of loader.all()) {
    add(more);
    if (performance.now() - drawnAt < REDRAW_MS) continue;
    await draw();
    drawnAt = performance.now();
  }
  loading = false;
  await draw();
}

await load().catch((error) => warn(explain(error)));
