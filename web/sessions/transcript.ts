// Lays messages and approval cards out in turns. Drawing again touches only what has changed.

import { clone, find, text } from "../lib/dom";
import { formatTime } from "../lib/time";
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
  parts: (HTMLElement | HTMLElement[])[];
}

const LONG_RUN = 12;
const FIRST_FEW = 6;

export class Transcript {
  readonly #kept = new Kept();
  #turns: Turn[] = [];

  constructor(
    private readonly root: HTMLElement,
    private readonly agentName: string,
  ) {}

  draw(messages: Message[], cards: Card[]): void {
    this.#kept.nextDrawing();
    this.#turns = [];
    const waiting = cards.toSorted((left, right) => left.afterId - right.afterId);
    const placeCardsBefore = (id: number) => {
      for (let card = waiting[0]; card && card.afterId < id; card = waiting[0]) {
        this.#turn("agent", `card/${card.element.dataset.request}`, 0).parts.push(card.element);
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
    reconcile(
      this.root,
      this.#turns.map((turn) => this.#drawTurn(turn)),
    );
  }

  #add(message: Message, results: Map<unknown, Message>): void {
    const { revision, role, calls } = message;
    const { parts } = this.#turn(role === "USER" ? "user" : "agent", revision, message.timeMs);
    const addStep = (name: string, make: () => HTMLElement) => {
      const step = this.#kept.get(`${revision}/${name}`, make);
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
      parts.push(this.#kept.get(revision, () => said(message)));
    }
    addPrivate("context", message.context);
    calls.forEach((call, index) => {
      const result = results.get(call);
      addStep(`${index}/${result?.revision}`, () => toolStep(call, message, result));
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
      Array.isArray(part) ? this.#run(`${key}/${index}`, part) : part,
    );
    reconcile(turn, [find("header", turn), ...drawn]);
    return turn;
  }

  #run(key: string, steps: HTMLElement[]): HTMLElement {
    const run = this.#kept.get(`run/${key}`, () => element("div", "steps"));
    if (steps.length <= LONG_RUN) {
      reconcile(run, steps);
      return run;
    }
    const more = this.#kept.get(`more/${key}`, () => clone("more-steps"));
    const summary = find("summary", more);
    summary.textContent = text("more-steps", { count: steps.length - FIRST_FEW });
    reconcile(more, [summary, ...steps.slice(FIRST_FEW)]);
    reconcile(run, [...steps.slice(0, FIRST_FEW), more]);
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
