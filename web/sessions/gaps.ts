// Fills in, a slice at a time, the parts that a drawing left for later.

import { findAll } from "../lib/dom";
import { afterDrawing, nextTask } from "../lib/tasks";
import { type Message, verify } from "./message";
import type { Kept } from "./reconcile";

/** Something to show. It is made only once the messages that it shows are verified. */
export interface Part {
  /** What its element is kept under. */
  name: string;
  shows: Message[];
  draw: () => HTMLElement;
}

/** Parts that belong after `head`, some of which are not there yet. */
export interface Gap {
  head: HTMLElement;
  parts: Part[];
}

/** Each slice costs a layout of the whole turn, so they are as long as typing allows. */
const SLICE_MS = 30;

/** It goes on past a forgery, so that many cost one more layout rather than one each. */
export function allGenuine(parts: Part[]): boolean {
  return !parts
    .flatMap(({ shows }) => shows)
    .map(verify)
    .includes(false);
}

/** False if a forgery turned up. The layout is then wrong, so the rest is only checked. */
export async function fill(gaps: Gap[], kept: Kept, isWanted: () => boolean): Promise<boolean> {
  let [until, areGenuine] = [0, true];
  let restore = () => {};
  await afterDrawing();
  for (const { head, parts } of gaps) {
    let previous = head;
    for (const part of parts) {
      if (performance.now() > until) {
        restore();
        await nextTask();
        if (!isWanted()) return true;
        restore = holdView();
        until = performance.now() + SLICE_MS;
      }
      areGenuine = allGenuine([part]) && areGenuine;
      if (!areGenuine) continue;
      const made = kept.find(part.name) ?? part.draw();
      if (previous.nextElementSibling !== made) previous.after(made);
      previous = made;
    }
  }
  restore();
  return areGenuine;
}

/** What grows above the view must not move it, and not every browser sees to that. */
function holdView(): () => void {
  const inView = findAll(".turn > *").find((each) => each.getBoundingClientRect().bottom > 0);
  const top = () => inView?.getBoundingClientRect().top ?? 0;
  const before = top();
  return () => {
    if (Math.abs(top() - before) >= 1) scrollBy(0, top() - before);
  };
}
