// One conversation, kept up to date.

import { CONVERSATIONS } from "../formats/scopes";
import { api } from "../lib/api";
import { act, explain, fill, find, findAll, showProblem, text, toast } from "../lib/dom";
import { type HasheeEvent, onEvent } from "../lib/events";
import { pinnedAgent } from "../lib/relations";
import { unlock } from "../lib/vault";
import { catchUp } from "../lib/wrapping";
import { Cards } from "../sessions/cards";
import { Composer, type Draft } from "../sessions/composer";
import { History } from "../sessions/history";
import { SessionMenu } from "../sessions/menu";
import { type Message, messageOpener, verify } from "../sessions/message";
import { changeRows, element } from "../sessions/parts";
import { fetchSession, openSession, pageOf, pathOf, type SessionsPage } from "../sessions/session";
import { Transcript } from "../sessions/transcript";

const NEAR_END_PX = 160;

const page = find("#conversation");
const sessionId = page.dataset.session ?? "";
const vault = await unlock();

const scrollToEnd = () => scrollTo({ top: document.documentElement.scrollHeight });
const isNearEnd = () => document.documentElement.scrollHeight - scrollY - innerHeight < NEAR_END_PX;

async function start(): Promise<void> {
  let session = await fetchSession(vault, sessionId);
  const { agentId } = session;
  const drawHead = () => {
    // The tab's title stays as it is: browsers keep titles in their history, unencrypted.
    Object.assign(find("#title"), { textContent: session.title, title: session.title });
    find("#archived").hidden = !session.archived;
  };
  const menu = new SessionMenu(vault, {
    async changed() {
      session = await fetchSession(vault, sessionId);
      drawHead();
    },
    deleted: () => location.replace("/sessions/"),
    shared: (_, isShared) => find("#share-button").toggleAttribute("data-shared", isShared),
  });
  find("#share-button").onclick = () => menu.share(session);
  find("#menu-button").onclick = () => menu.open(find("#menu-button"), session);
  find("#actions").hidden = false;
  drawHead();

  const pin = agentId ? await pinnedAgent(vault, agentId) : undefined;
  const agentName = pin?.agentName ?? session.sourceName;
  fill(find("#agent"), { agent: agentName });
  find("#agent").hidden = !agentName;

  const history = new History(sessionId, messageOpener(vault, session, pin?.agentKeys));
  const transcript = new Transcript(find("#transcript"), agentName || text("assistant"));
  const cards = new Cards(sessionId);
  const form = document.querySelector<HTMLFormElement>("#composer");

  async function draw(scroll: "follow" | "end" | "stay"): Promise<void> {
    const shownCards = await cards.from(history.earlier ?? 0);
    const { messages } = history;
    const follows = scroll === "end" || (scroll === "follow" && isNearEnd());
    for (const message of messages) if (message.changes.length) verify(message);
    transcript.draw(messages, shownCards);
    const editable = form && messages.findLast(({ role }) => role === "USER");
    for (const button of findAll("[data-do=edit]", page)) {
      button.hidden = button.closest<HTMLElement>(".said")?.dataset.message !== String(editable?.id);
    }
    const rows = changeRows(messages.flatMap(({ changes }) => changes));
    find("#files ul").replaceChildren(...rows);
    find("#files").hidden = !rows.length;
    find("#earlier").hidden = !history.earlier;
    find("#empty").hidden = Boolean(messages.length || shownCards.length || history.earlier);
    if (follows) scrollToEnd();
  }

  async function deliver({ content, images }: Draft, itemId: string, old?: Message): Promise<void> {
    const facts = { collection: CONVERSATIONS, sessionId, agentId, role: "USER", itemId };
    const body = images.length ? { content, images } : { content };
    const path = `${pathOf(sessionId)}/messages`;
    let stored: Promise<void>;
    if (old) {
      const message = vault.seal({ ...facts, itemId: old.itemId, timeMs: old.timeMs }, body);
      await api("PUT", `${path}/${old.id}`, { body: { message } });
      stored = history.changed(old.id);
    } else {
      const messages = [vault.seal(facts, body)];
      const { ids } = await api<{ ids: [number] }>("POST", path, { body: { messages } });
      stored = history.appended(ids[0]);
    }
    void catchUp(vault);
    stored.then(() => draw("end")).catch(complain);
  }

  async function hear({ type, payload, sender_id }: HasheeEvent): Promise<void> {
    if (payload.conversation_id !== sessionId) return;
    const messageId = Number(payload.message_id);
    if (type === "message.new")
      await (payload.edited ? history.changed(messageId) : history.appended(messageId));
    else if (type === "session.updated") await history.changed();
    else if (type === "system.grant_requested") await cards.reload();
    else return;
    await draw("follow");
    if (sender_id === agentId) find("#news").textContent = text("new-message", { name: agentName });
  }

  await Promise.all([history.loadMore(), agentId && cards.reload(), drawSideTasks()]);
  const composer = form && new Composer(form, deliver);
  await draw(agentId || history.earlier ? "end" : "stay");
  page.ariaBusy = "false";
  if (agentId && !matchMedia("(pointer: coarse)").matches) composer?.focus();
  onEvent((event) => hear(event).catch(complain));

  const earlier = find<HTMLButtonElement>("#earlier button");
  earlier.onclick = () =>
    act(earlier, async () => {
      await history.loadMore();
      const fromEnd = document.documentElement.scrollHeight - scrollY;
      const wasFirst = page.querySelector<HTMLElement>(".turn");
      await draw("stay");
      scrollTo({ top: document.documentElement.scrollHeight - fromEnd });
      wasFirst?.focus({ preventScroll: true }); // Or focus would return to the button, and scroll there.
    });

  find("#transcript").addEventListener("click", ({ target }) => {
    const button = (target as Element).closest<HTMLButtonElement>("button[data-do]");
    const id = Number(button?.closest<HTMLElement>("[data-message]")?.dataset.message);
    const message = history.messages.find((each) => each.id === id);
    if (!button || !message) return;
    if (button.dataset.do === "edit") composer?.edit(message);
    else if (confirm(text("confirm-retract"))) {
      void act(button, async () => {
        await api("DELETE", `${pathOf(sessionId)}/messages/${id}`);
        await history.changed(id);
        await draw("stay");
      });
    }
  });
}

async function drawSideTasks(): Promise<void> {
  const { sessions } = await api<SessionsPage>("GET", "/v1/sessions", { query: { parentId: sessionId } });
  const rows = sessions.toReversed().map((wire) => {
    const { id, title } = openSession(vault, wire);
    return element(
      "li",
      "",
      Object.assign(element("a", "truncate", title), { href: pageOf(id), dir: "auto" }),
    );
  });
  find("#side-tasks ul").replaceChildren(...rows);
  find("#side-tasks").hidden = !rows.length;
}

function complain(error: unknown): void {
  toast(explain(error), "error");
}

await start().catch((error) => showProblem(page, error));
