// Binds a form to a record's body. Controls are marked `data-field`, never `name`, so no form can send them.

import type { Json } from "../formats/items";
import { TAGS } from "../formats/limits";
import { foldTag } from "../formats/tags";
import { clone, find, findAll, Problem, text } from "./dom";
import { entriesOf, type Labelled, tagsOf, textOf } from "./record-body";

type Control = HTMLInputElement | HTMLTextAreaElement;

/** Each tag once, as it was first spelt. Those of `known` may hold commas. */
export function parseTags(typed: string, known: string[] = []): string[] {
  const whole = known.filter((tag) => /[,，]/.test(tag) && typed.includes(tag));
  const rest = whole.reduce((left, tag) => left.replace(tag, ""), typed);
  const spellings = new Map<string, string>();
  for (const tag of [...whole, ...rest.split(/[,，]/)].map((part) => part.trim())) {
    if (foldTag(tag) && !spellings.has(foldTag(tag))) spellings.set(foldTag(tag), tag);
  }
  if (spellings.size > TAGS) throw new Problem(text("too-many-tags", { limit: TAGS }));
  return [...spellings.values()];
}

export class RecordForm {
  #body: Json = {};
  #shown: Json = {};

  constructor(private readonly form: HTMLFormElement) {
    for (const list of findAll("[data-list]", form)) {
      find("[data-add]", list).onclick = () =>
        find("[data-part=value]", addEntry(list, { label: "", value: "" })).focus();
    }
  }

  show(body: Json): void {
    for (const control of findAll<Control>("[data-field]", this.form)) {
      const name = control.dataset.field ?? "";
      control.value = name === "tags" ? tagsOf(body).join(", ") : textOf(body[name]);
    }
    for (const list of findAll("[data-list]", this.form)) {
      const entries = entriesOf(body[list.dataset.list ?? ""]);
      for (const row of findAll(".entry", list)) row.remove();
      for (const entry of entries) addEntry(list, entry);
      list.hidden = "optional" in list.dataset && !entries.length;
    }
    this.#body = body;
    this.#shown = this.#values();
  }

  get changed(): boolean {
    return JSON.stringify(this.#values()) !== JSON.stringify(this.#shown);
  }

  /** The body with the edits. What was not touched stays exactly as it was, line ends and unknown fields too. */
  read(): Json {
    const body = { ...this.#body };
    for (const [name, value] of Object.entries(this.#values())) {
      if (name in body && JSON.stringify(value) === JSON.stringify(this.#shown[name])) continue;
      body[name] = name === "tags" ? parseTags(textOf(value), tagsOf(body)) : value;
    }
    return body;
  }

  #values(): Json {
    const fields = findAll<Control>("[data-field]", this.form).map((control) => [
      control.dataset.field,
      control.value,
    ]);
    const lists = findAll("[data-list]:not([hidden])", this.form).map((list) => [
      list.dataset.list,
      findAll(".entry", list)
        .map((row) => ({ label: part(row, "label").value, value: part(row, "value").value }))
        .filter((entry) => entry.value),
    ]);
    return Object.fromEntries([...fields, ...lists]);
  }
}

const part = (row: Element, name: keyof Labelled) => find<Control>(`[data-part=${name}]`, row);

function addEntry(list: HTMLElement, entry: Labelled): HTMLElement {
  const row = clone("entry");
  const add = find("[data-add]", list);
  part(row, "label").value = entry.label;
  part(row, "value").value = entry.value;
  part(row, "value").ariaLabel = find("legend", list).textContent;
  find("button", row).onclick = () => {
    row.remove();
    add.focus();
  };
  find(".entries", list).append(row);
  return row;
}
