// The elements of a transcript. `shares/transcript.py` draws the same classes.

import { clone, find, text } from "../lib/dom";
import { colour } from "./colours";
import { type Call, type FileChange, isObject, type Message } from "./message";
import { proseHtml } from "./prose";

const GIST_CHARS = 160;
const PIECE_CHARS = 16_000;
const GIST_KEYS = ["command", "path", "query", "file_path"];
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes begin with ESC.
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

export function element(tag: string, className = "", ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function said(message: Message): HTMLElement {
  const made = clone("said");
  made.id = `m${message.id}`;
  made.dataset.message = String(message.id);
  const prose = find(".prose", made);
  if (message.role) prose.replaceWith(formatted(message.content), ...images(message));
  else prose.replaceWith(element("p", "notice error", text("message-unreadable")));
  return made;
}

/** Thinking, added context or a system prompt. */
export function privateStep(kind: string, words: string, message: Message): HTMLElement {
  return step(text(kind), words, [clone("only-you")], () => [
    kind === "thinking" ? element("div", "said", formatted(words)) : output(words),
    retractions([message]),
  ]);
}

export function toolStep(call: Call | undefined, caller: Message | undefined, result?: Message): HTMLElement {
  const badges = result?.isError ? [clone("failed")] : [];
  return step(call?.name ?? text("result"), call ? gistOf(call) : "", badges, () => [
    ...(call ? [argumentsOf(call.arguments)] : []),
    ...(result ? [resultOf(result)] : []),
    retractions([caller, result]),
  ]);
}

export function changeRows(changes: FileChange[]): HTMLElement[] {
  const byPath = new Map<string, FileChange[]>();
  for (const change of changes) {
    if (!byPath.get(change.path)?.push(change)) byPath.set(change.path, [change]);
  }
  return [...byPath].map(([path, all]) => {
    const survivesAs = all[0]?.type === "CREATED" ? "CREATED" : "MODIFIED";
    const type = all.at(-1)?.type === "DELETED" ? "DELETED" : survivesAs;
    const sum = (lines: "linesAdded" | "linesDeleted") => all.reduce((total, each) => total + each[lines], 0);
    const slots = {
      path,
      type: text(type),
      added: `+${sum("linesAdded")}`,
      deleted: `−${sum("linesDeleted")}`,
    };
    return Object.assign(clone("change", slots), { className: type.toLowerCase() });
  });
}

/** Its content is made when it is first opened: most steps never are, and some hold megabytes. */
function step(name: string, gist: string, badges: Node[], content: () => Node[]): HTMLElement {
  const made = clone("step", { name, gist: gist.slice(0, GIST_CHARS) });
  find("summary", made).append(...badges);
  made.addEventListener("toggle", () => find("div", made).append(...content()), { once: true });
  return made;
}

function gistOf({ name, summary, arguments: given }: Call): string {
  const rest = `${summary} `.startsWith(`${name} `) ? summary.slice(name.length + 1) : summary;
  const candidates = [rest, ...(isObject(given) ? GIST_KEYS.map((key) => given[key]) : [])];
  const lines = candidates.map((each) => (Array.isArray(each) ? each.filter(isText).join(" ") : each));
  return lines.filter(isText).find((line) => line.trim()) ?? "";
}

const isText = (value: unknown) => typeof value === "string";

function formatted(words: string): HTMLElement {
  const prose = Object.assign(element("div", "prose"), { dir: "auto", innerHTML: proseHtml(words) });
  colour(prose).catch(() => undefined); // Without its colours, code is still all there.
  return prose;
}

function images({ images: sources }: Message): HTMLElement[] {
  const shown = sources.map((src) => Object.assign(new Image(), { src, alt: text("image") }));
  return shown.length ? [element("div", "images", ...shown)] : [];
}

function plain(value: unknown): string {
  return (typeof value === "string" ? value : JSON.stringify(value, null, 2)).replace(TERMINAL_CODES, "");
}

function output(value: unknown): HTMLElement {
  return Object.assign(element("pre", "", ...pieces(plain(value).trimEnd() || text("no-output"))), {
    tabIndex: 0,
  });
}

/** A long text is cut, at line ends where it has any, into pieces that are laid out only when in view. */
function pieces(words: string): (HTMLElement | string)[] {
  if (words.length <= PIECE_CHARS) return [words];
  const made = [];
  for (let at = 0; at < words.length; ) {
    let piece = words.slice(at, at + PIECE_CHARS);
    if (at + piece.length < words.length) {
      piece = piece.slice(0, piece.lastIndexOf("\n") + 1) || piece.replace(/[\ud800-\udbff]$/, "");
    }
    made.push(element("span", "piece", piece));
    at += piece.length;
  }
  return made;
}

function argumentsOf(given: unknown): HTMLElement {
  if (!isObject(given)) return output(given);
  const list = element("dl");
  for (const [name, value] of Object.entries(given)) {
    list.append(element("dt", "", name), element("dd", "", ...pieces(plain(value))));
  }
  return list;
}

function resultOf(result: Message): HTMLElement {
  const words = result.content || !result.images.length ? [output(result.content)] : [];
  return element(
    "div",
    "result",
    ...(result.isPrivate ? [clone("only-you")] : []),
    ...words,
    ...images(result),
  );
}

function retractions(messages: (Message | undefined)[]): HTMLElement {
  const buttons = messages.flatMap((message) => {
    if (!message) return [];
    const button = clone("retract");
    button.textContent = text(message.role === "TOOL" ? "retract-result" : "retract-message");
    button.dataset.message = String(message.id);
    return button;
  });
  return element("div", "step-actions no-print", ...buttons);
}
