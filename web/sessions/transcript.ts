// Lays messages and approval cards out in turns. Drawing again touches only what has changed.

import { clone, find, text } from "../lib/dom";
import { afterDrawing, nextTask } from "../lib/tasks";
import { formatTime } from "../lib/time";
import { type Message, verify } from "./message";
import { element, privateStep, said, toolStep } from "./parts";
import { Kept, reconcile } from "./reconcile";

export interface Card {
  afterId: number;
  element: HTMLElement;
}

/** Something to show. It is made only once the messages that it shows are verified. */
interface Part {
  name: string;
  shows: Message[];
  make: () => HTMLElement;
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
const SLICE_MS = 12;

export class Transcript {
  readonly #kept = new Kept();
  #turns: Turn[] = [];
  #folds: { summary: HTMLElement; steps: Part[] }[] = [];

  constructor(
    private readonly root: HTMLElement,
    private readonly agentName: string,
  ) {}

  /** What is in view is drawn at once. Folded steps follow in slices, since their signatures take long. */
  draw(messages: Message[], cards: Card[]): void {
    this.#kept.nextDrawing();
    do this.#layOut(messages, cards);
    while (!allGenuine(this.#turns.flatMap(({ parts }) => parts.flatMap(inView))));
    this.#folds = [];
    reconcile(
      this.root,
      this.#turns.map((turn) => this.#drawTurn(turn)),
    );
    void this.#fillFolds(() => this.draw(messages, cards));
  }

  #layOut(messages: Message[], cards: Card[]): void {
    this.#turns = [];
    const waiting = cards.toSorted((left, right) => left.afterId - right.afterId);
    const placeCardsBefore = (id: number) => {
      for (let card = waiting[0]; card && card.afterId < id; card = waiting[0]) {
        const { element } = card;
        const name = `card/${element.dataset.request}`;
        this.#turn("agent", name, 0).parts.push({ name, shows: [], make: () => element });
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
      const step = { name: `${revision}/${name}`, shows: result ? [message, result] : [message], make };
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
      parts.push({ name: revision, shows: [message], make: () => said(message) });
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

  #drawTurn({ key, kind, timeMs, parts }: Turn): HTMLElement {
    const turn = this.#kept.get(`turn/${key}`, () => {
      const name = kind === "user" ? text("you") : this.agentName;
      const made = clone("turn", { name, time: timeMs ? formatTime(timeMs, "moment") : "" });
      made.classList.add(kind);
      return made;
    });
    const drawn = parts.map((part, index) =>
      Array.isArray(part) ? this.#run(`${key}/${index}`, part) : this.#element(part),
    );
    reconcile(turn, [find("header", turn), ...drawn]);
    return turn;
  }

  #run(key: string, steps: Part[]): HTMLElement {
    const run = this.#kept.get(`run/${key}`, () => element("div", "steps"));
    const shown = inView(steps).map((step) => this.#element(step));
    const folded = steps.slice(shown.length);
    if (folded.length) {
      const more = this.#kept.get(`more/${key}`, () => clone("more-steps"));
      const summary = find("summary", more);
      summary.textContent = text("more-steps", { count: folded.length });
      reconcile(more, [summary, ...folded.flatMap(({ name }) => this.#kept.find(name) ?? [])]);
      this.#folds.push({ summary, steps: folded });
      shown.push(more);
    }
    reconcile(run, shown);
    return run;
  }

  async #fillFolds(drawAgain: () => void): Promise<void> {
    const folds = this.#folds;
    let [until, areGenuine] = [0, true];
    for (const { summary, steps } of folds) {
      let previous = summary;
      for (const step of steps) {
        if (performance.now() > until) {
          await (until ? nextTask() : afterDrawing());
          if (folds !== this.#folds) return; // A later drawing has taken over.
          until = performance.now() + SLICE_MS;
        }
        // After a forgery the layout is wrong, and the rest is only checked.
        areGenuine = allGenuine([step]) && areGenuine;
        if (!areGenuine) continue;
        const made = this.#element(step);
        if (previous.nextElementSibling !== made) previous.after(made);
        previous = made;
      }
    }
    if (!areGenuine) drawAgain();
  }

  #element({ name, make }: Part): HTMLElement {
    return this.#kept.get(name, make);
  }
}

function inView(part: Part | Part[]): Part[] {
  if (!Array.isArray(part)) return [part];
  return part.length > LONG_RUN ? part.slice(0, FIRST_FEW) : part;
}

/** It goes on past a forgery, so that many cost one more layout rather than one each. */
function allGenuine(parts: Part[]): boolean {
  return !parts
    .flatMap(({ shows }) => shows)
    .map(verify)
    .includes(false);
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
