// The notes, bookmarks and contacts pages.

import type { Json } from "../formats/items";
import { foldTag } from "../formats/tags";
import { clone, explain, find, locale, text } from "../lib/dom";
import { mountEditor } from "../lib/record-editor";
import { entriesOf, textOf } from "../lib/record-form";
import { RecordSearch } from "../lib/record-search";
import { Collection, tagsOf, type VaultRecord } from "../lib/records";
import { formatTime } from "../lib/time";
import { unlock } from "../lib/vault";

const ROWS_AT_ONCE = 50;
const TAGS_SHOWN = 12;
const REDRAW_MS = 400;

const { kind = "", collection: name = "" } = find("#records").dataset;
const collection = new Collection(await unlock(), name);
const collator = new Intl.Collator(locale());
const search = new RecordSearch(
  kind === "contact"
    ? (left, right) => collator.compare(titleOf(left.body), titleOf(right.body))
    : (left, right) => right.timeMs - left.timeMs || right.revision - left.revision,
);
const query = find<HTMLInputElement>("#search");
const chosenTags = new Map<string, string>();
let rows = ROWS_AT_ONCE;
let loading = true;

const edit = mountEditor(collection, kind, (id, record) => {
  if (record) search.put(record);
  else search.remove(id);
  draw();
});

function titleOf(body: Json): string {
  return (
    textOf(body.title || body.name || body.organization || body.url) || entriesOf(body.emails)[0]?.value || ""
  );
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

function draw(): void {
  const found = search.find(query.value, [...chosenTags.values()]);
  const forgeries = found.slice(0, rows).filter((record) => !collection.isGenuine(record));
  for (const record of forgeries) search.remove(record.id);
  collection.unreadable += forgeries.length;

  const focused = (document.activeElement as HTMLElement | null)?.dataset.focus;
  const shown = found.slice(0, rows).filter((record) => !forgeries.includes(record));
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

  const counts = { count: found.length - forgeries.length, total: search.size };
  find("#count").textContent = text(
    loading ? "loading" : counts.count < counts.total ? "some" : "all",
    counts,
  );
  find("#records").ariaBusy = String(loading);
  find("#rows").hidden = !shown.length;
  find("#more").hidden = found.length <= rows;
  find("#filters").hidden = !loading && !search.size;
  find("#empty").hidden = loading || search.size > 0;
  find("#no-match").hidden = loading || !search.size || shown.length > 0;
  if (collection.unreadable) warn(text("unreadable", { count: collection.unreadable }));
}

function warn(words: string): void {
  Object.assign(find("#warning"), { textContent: words, hidden: false });
}

function narrow(): void {
  rows = ROWS_AT_ONCE;
  draw();
}

query.oninput = narrow;
find("#add").onclick = () => edit();
find("#more").onclick = () => {
  rows += 4 * ROWS_AT_ONCE;
  draw();
};

try {
  let drawnAt = -REDRAW_MS;
  for await (const page of collection.pages()) {
    // Notes and bookmarks share a collection.
    for (const record of page) if ((record.body.kind ?? kind) === kind) search.put(record);
    if (performance.now() - drawnAt < REDRAW_MS) continue;
    draw();
    drawnAt = performance.now();
  }
  loading = false;
  draw();
} catch (error) {
  warn(explain(error));
}
