// A message's Markdown as HTML that loads nothing and runs nothing. `shares/prose.py` keeps the same rules.

import MarkdownIt, { type StateCore, type StateInline } from "markdown-it";

const FOLLOWABLE = /^(https?:\/\/|mailto:)/i;
const IMAGE_START = /^data:image\/(png|jpeg|gif|webp);base64,/;
const MATHS =
  /\$\$([^$]+)\$\$|\$(?!\s)([^$\n]+)(?<!\s)\$(?!\d)|\\\[([\s\S]{1,4000}?)\\\]|\\\((.{1,1000}?)\\\)/y;

export function isImage(address: string): boolean {
  return IMAGE_START.test(address) && !/[^A-Za-z0-9+/=]/.test(address.slice(address.indexOf(",") + 1));
}

const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true });
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;
markdown.linkify.set({ fuzzyLink: false }); // Or "setup.py" would be a link.
markdown.validateLink = () => true; // `link` decides, and leaves the words of a dead link in place.

function link(address: string): string {
  return FOLLOWABLE.test(address)
    ? `<a href="${escapeHtml(address)}" target="_blank" rel="noopener noreferrer nofollow">`
    : "<a>";
}

rules.link_open = (tokens, at) => link(String(tokens[at]?.attrGet("href")));
rules.heading_open = (tokens, at) => `<h3 class="level-${tokens[at]?.tag[1]}">`;
rules.heading_close = () => "</h3>";
rules.table_open = () => '<table tabindex="0">';

rules.image = (tokens, at) => {
  const address = String(tokens[at]?.attrGet("src"));
  const alt = escapeHtml(tokens[at]?.content ?? "");
  if (isImage(address)) return `<img src="${address}" alt="${alt}">`;
  const label = `<span class="remote-image">${alt || escapeHtml(address)}</span>`;
  const isInLink =
    tokens.findLast(({ type }, index) => index < at && type.startsWith("link_"))?.nesting === 1;
  return isInLink ? label : `${link(address)}${label}</a>`;
};

// The Content Security Policy forbids the style attribute that markdown-it would write.
rules.th_open = rules.td_open = (tokens, at) => {
  const side = String(tokens[at]?.attrGet("style") ?? "").split(":")[1];
  return `<${tokens[at]?.tag}${side ? ` align="${side}"` : ""}>`;
};

rules.fence = rules.code_block = (tokens, at) => {
  const language = tokens[at]?.info.trim().split(/\s/)[0];
  const named = language ? ` data-language="${escapeHtml(language)}"` : "";
  return `<pre tabindex="0"${named}><code>${escapeHtml(tokens[at]?.content ?? "")}</code></pre>`;
};

// Maths is not typeset, but its underscores, stars and backslashes must survive.
markdown.inline.ruler.before("escape", "maths", (state: StateInline, silent: boolean) => {
  MATHS.lastIndex = state.pos;
  const found = MATHS.exec(state.src);
  if (!found || MATHS.lastIndex > state.posMax) return false;
  if (!silent) {
    const display = found[1] ?? found[3];
    const markup = display === undefined ? "$" : "$$";
    Object.assign(state.push("maths", "span", 0), { markup, content: display ?? found[2] ?? found[4] });
  }
  state.pos = MATHS.lastIndex;
  return true;
});
rules.maths = (tokens, at) => {
  const { markup = "", content = "" } = tokens[at] ?? {};
  return `<span class="maths ${markup === "$" ? "inline" : "display"}">${markup}${escapeHtml(content)}${markup}</span>`;
};

markdown.core.ruler.after("block", "tasks", ({ tokens }: StateCore) => {
  tokens.forEach((token, at) => {
    if (tokens[at - 2]?.type !== "list_item_open" || token.type !== "inline") return;
    token.content = token.content.replace(/^\[([ xX])\] /, (_, mark) => (mark === " " ? "☐ " : "☑ "));
  });
});

export const proseHtml = (text: string): string => markdown.render(text);
