/** Give `parent` these children. Those already in place are not moved, so they keep focus and selection. */
export function reconcile(parent: Element, children: readonly Element[]): void {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** Elements by name, for as long as each drawing asks for them again. */
export class Kept {
  #last = new Map<string, HTMLElement>();
  #current = new Map<string, HTMLElement>();

  get(name: string, make: () => HTMLElement): HTMLElement {
    const element = this.find(name) ?? make();
    this.#current.set(name, element);
    return element;
  }

  /** The element, if it has been made. */
  find(name: string): HTMLElement | undefined {
    const element = this.#current.get(name) ?? this.#last.get(name);
    if (element) this.#current.set(name, element);
    return element;
  }

  nextDrawing(): void {
    this.#last = this.#current;
    this.#current = new Map();
  }
}
