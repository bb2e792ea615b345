// Lays messages and approval cards out in turns. Drawing again touches only what has changed.

import { clone, find, text } from "../lib/dom";
import { formatTime } from "../lib/time";
import { allGenuine, fill, type Gap, type Part } from "./gaps";
import type { Message } from "./message";
import { element, privateStep, said, toolStep } from "./parts";
import { Kept, reconcile } from "./reconcile";

export interface Card {
  afterId: number;
  element: HTMLElement;
}

interface Turn {
  key: string;
  kind: "user" | "agent";
  timeMs: number;
  /** An array is a run of steps. */
  parts: (Part | Part[])[];
}

const LONG_RUN = 12;
const FIRST_FEW = 6;
/** Parts at each end of a turn that are drawn at once. They more than fill a screen. */
const EDGE = 24;

export class Transcript {
  readonly #kept = new Kept();
  #turns: Turn[] = [];
  #gaps: Gap[] = [];

  constructor(
    private readonly root: HTMLElement,
    private readonly agentName: string,
  ) {}

  /** Signatures take long, so folded steps and the middle of a long turn follow what is first in view. */
  draw(messages: Message[], cards: Card[]): void {
    this.#kept.nextDrawing();
    do this.#layOut(messages, cards);
    while (!allGenuine(this.#turns.flatMap((turn) => this.#due(this.#partsOf(turn), EDGE))));
    const gaps: Gap[] = [];
    this.#gaps = gaps;
    reconcile(
      this.root,
      this.#turns.map((turn) => this.#drawTurn(turn)),
    );
    void fill(gaps, this.#kept, () => gaps === this.#gaps).then((areGenuine) => {
      if (!areGenuine && gaps === this.#gaps) this.draw(messages, cards);
    });
  }

  #layOut(messages: Message[], cards: Card[]): void {
    this.#turns = [];
    const waiting = cards.toSorted((left, right) => left.afterId - right.afterId);
    const placeCardsBefore = (id: number) => {
      for (let card = waiting[0]; card && card.afterId < id; card = waiting[0]) {
        const { element } = card;
        const name = `card/${element.dataset.request}`;
        this.#turn("agent", name, 0).parts.push(this.#part(name, [], () => element));
        waiting.shift();
      }
    };
    const results = resultsOfCalls(messages);
    const answered = new Set(results.values());
    for (const message of messages) {
      placeCardsBefore(message.id);
      if (!answered.has(message)) this.#add(message, results);
    }
    placeCardsBefore(Number.POSITIVE_INFINITY);
  }

  #add(message: Message, results: Map<unknown, Message>): void {
    const { revision, role, calls } = message;
    const { parts } = this.#turn(role === "USER" ? "user" : "agent", revision, message.timeMs);
    const addStep = (name: string, make: () => HTMLElement, result?: Message) => {
      const step = this.#part(`${revision}/${name}`, result ? [message, result] : [message], make);
      const run = parts.at(-1);
      if (Array.isArray(run)) run.push(step);
      else parts.push([step]);
    };
    const addPrivate = (kind: string, words: string) =>
      words && addStep(kind, () => privateStep(kind, words, message));

    addPrivate("thinking", message.thinking);
    const isBare = !calls.length && !message.thinking && !message.context;
    if (role === "SYSTEM") addPrivate("system", message.content || " ");
    else if (role === "TOOL") addStep("result", () => toolStep(undefined, undefined, message));
    else if (message.content.trim() || message.images.length || isBare || role === "USER") {
      parts.push(this.#part(revision, [message], () => said(message)));
    }
    addPrivate("context", message.context);
    calls.forEach((call, index) => {
      const result = results.get(call);
      addStep(`${index}/${result?.revision}`, () => toolStep(call, message, result), result);
    });
  }

  #turn(kind: Turn["kind"], key: string, timeMs: number): Turn {
    const last = this.#turns.at(-1);
    if (kind === "agent" && last?.kind === "agent") return last;
    const turn = { key, kind, timeMs, parts: [] };
    this.#turns.push(turn);
    return turn;
  }

  #part(name: string, shows: Message[], make: () => HTMLElement): Part {
    return { name, shows, draw: () => this.#kept.get(name, make) };
  }

  #partsOf({ key, parts }: Turn): Part[] {
    return parts.map((part, index) => {
      if (!Array.isArray(part)) return part;
      const name = `run/${key}/${index}`;
      const open = part.length > LONG_RUN ? part.slice(0, FIRST_FEW) : part;
      const draw = () => this.#drawRun(name, open, part.slice(open.length));
      return { name, shows: open.flatMap(({ shows }) => shows), draw };
    });
  }

  /** Those at either end, and those that are on the page already. */
  #due(parts: Part[], edge: number): Part[] {
    return parts.filter(({ name }, at) => at < edge || at >= parts.length - edge || this.#kept.find(name));
  }

  #place(parent: HTMLElement, head: HTMLElement, parts: Part[], edge: number): HTMLElement {
    const due = this.#due(parts, edge);
    if (due.length < parts.length) this.#gaps.push({ head, parts });
    reconcile(parent, [head, ...due.map(({ draw }) => draw())]);
    return parent;
  }

  #drawTurn(turn: Turn): HTMLElement {
    const { key, kind, timeMs } = turn;
    const drawn = this.#kept.get(`turn/${key}`, () => {
      const name = kind === "user" ? text("you") : this.agentName;
      const made = clone("turn", { name, time: timeMs ? formatTime(timeMs, "moment") : "" });
      made.classList.add(kind);
      return made;
    });
    return this.#place(drawn, find("header", drawn), this.#partsOf(turn), EDGE);
  }

  #drawRun(name: string, open: Part[], folded: Part[]): HTMLElement {
    const run = this.#kept.get(name, () => element("div", "steps"));
    const shown = open.map(({ draw }) => draw());
    if (folded.length) {
      const more = this.#kept.get(`more/${name}`, () => clone("more-steps"));
      const summary = find("summary", more);
      summary.textContent = text("more-steps", { count: folded.length });
      shown.push(this.#place(more, summary, folded, 0));
    }
    reconcile(run, shown);
    return run;
  }
}

/** Each call's result. Some programs use an id again in each message, or none at all. */
function resultsOfCalls(messages: Message[]): Map<unknown, Message> {
  const results = new Map<unknown, Message>();
  const waiting = new Map<string, unknown[]>();
  for (const message of messages) {
    const call = message.role === "TOOL" && waiting.get(message.callId)?.shift();
    if (call) results.set(call, message);
    for (const { id } of message.calls) waiting.set(id, []);
    for (const each of message.calls) waiting.get(each.id)?.push(each);
  }
  return results;
}
