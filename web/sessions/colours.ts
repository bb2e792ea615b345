// Colours for code, fetched with the first block that names its language.

import { findAll } from "../lib/dom";

const LONGEST = 20_000;

export async function colour(within: HTMLElement): Promise<void> {
  for (const block of findAll("pre[data-language]", within)) {
    const { default: highlighter } = await import("highlight.js/lib/common");
    const language = block.dataset.language ?? "";
    const code = block.firstElementChild;
    const source = code?.textContent ?? "";
    if (code && source.length <= LONGEST && highlighter.getLanguage(language)) {
      code.innerHTML = highlighter.highlight(source, { language, ignoreIllegals: true }).value;
    }
  }
}
