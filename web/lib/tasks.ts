// Ways for long work to let the browser draw, and answer the person.

/** Not a timer, which browsers delay. */
export function nextTask(): Promise<unknown> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
}

/** After the next frame. A hidden tab draws none, and does not wait. */
export async function afterDrawing(): Promise<void> {
  if (!document.hidden) {
    await new Promise((resolve) => {
      requestAnimationFrame(resolve);
      setTimeout(resolve, 100); // It may be hidden meanwhile.
    });
  }
  await nextTask();
}
