// Every word on a page comes from its template, so that there is one catalogue of translations.

import { HasheeError } from "../formats/errors";

export function find<T extends Element = HTMLElement>(selector: string, within: ParentNode = document): T {
  const element = within.querySelector<T>(selector);
  if (!element) throw new Error(`The page has no ${selector}`);
  return element;
}

export function findAll<T extends Element = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): T[] {
  return [...within.querySelectorAll<T>(selector)];
}

/** A copy of `<template id>`'s element, with `slots` as the text of its `[data-slot]` descendants. */
export function clone(id: string, slots: Record<string, string> = {}): HTMLElement {
  const element = document.importNode(find("*", find<HTMLTemplateElement>(`#${id}`).content), true);
  fill(element, slots);
  return element;
}

export function fill(element: ParentNode, slots: Record<string, string>): void {
  for (const [name, value] of Object.entries(slots)) {
    for (const slot of findAll(`[data-slot="${name}"]`, element)) slot.textContent = value;
  }
}

/** The words of `<i data-key>` in a `<template data-texts>`, with each `{name}` filled in. */
export function text(key: string, values: Record<string, string | number> = {}): string {
  for (const texts of findAll<HTMLTemplateElement>("template[data-texts]")) {
    const words = texts.content.querySelector(`[data-key="${CSS.escape(key)}"]`)?.textContent;
    if (words) return words.replace(/\{(\w+)\}/g, (_, name) => (values[name] ?? "").toLocaleString(locale()));
  }
  return key;
}

/** The data of Django's `json_script`. */
export function pageData<T>(id: string): T {
  return JSON.parse(find(`#${id}`).textContent ?? "");
}

export function locale(): string {
  const page = document.documentElement.lang;
  return navigator.languages.find((language) => language.startsWith(`${page}-`)) ?? page;
}

export function toast(words: string, kind: "success" | "warning" | "error" = "success"): void {
  const notice = document.createElement("p");
  notice.className = `notice ${kind}`;
  notice.textContent = words;
  find("#toasts").append(notice);
  setTimeout(() => notice.remove(), kind === "success" ? 4_000 : 12_000);
}

/** A failure whose message is already in the reader's language. */
export class Problem extends Error {}

/** What went wrong, in the reader's language. */
export function explain(error: unknown): string {
  if (error instanceof Problem) return error.message;
  if (!(error instanceof HasheeError)) {
    console.error(error);
    return text("INTERNAL_ERROR");
  }
  const namesItsCause = ["INVALID_REQUEST", "PAYLOAD_TOO_LARGE"].includes(error.code);
  return namesItsCause ? `${text(error.code)} ${error.message}` : text(error.code);
}

/**
 * Run what a button does. The button is disabled meanwhile, and a failure is shown in the nearest
 * `[data-problem]` of its dialog, form or card, or else as a toast.
 */
export async function act(button: HTMLButtonElement, work: () => Promise<unknown>): Promise<void> {
  const problem = button.closest("dialog, form, .card")?.querySelector<HTMLElement>("[data-problem]");
  const hadFocus = document.activeElement === button;
  if (problem) problem.hidden = true;
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    if (problem) Object.assign(problem, { textContent: explain(error), hidden: false });
    else toast(explain(error), "error");
  } finally {
    button.disabled = false;
    if (hadFocus && document.activeElement === document.body) button.focus();
  }
}

export function showProblem(within: ParentNode, error: unknown): void {
  Object.assign(find("[data-problem]", within), { textContent: explain(error), hidden: false });
}

/** Handle a form here instead of sending it, as `act` does for its `.primary` button. */
export function onSubmit(form: HTMLFormElement, work: () => Promise<unknown>): void {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void act(find<HTMLButtonElement>("button.primary", form), work);
  });
}

export function download(name: string, content: BlobPart, type = "text/plain"): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
