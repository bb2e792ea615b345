import { AgentKey, newAgentKey } from "../formats/keys";
import { api } from "../lib/api";
import { download, fill, find, onSubmit } from "../lib/dom";
import { connectUrl } from "../lib/relations";

const form = find<HTMLFormElement>("#new-agent");
const base = form.dataset.base ?? "";

onSubmit(form, async () => {
  const key = newAgentKey();
  const keys = new AgentKey(key).public;
  const body = {
    name: find<HTMLInputElement>("#name").value,
    description: find<HTMLTextAreaElement>("#description").value,
    keys: keys.toWire(),
  };
  const { id, token } = await api<{ id: string; token: string }>("POST", "/v1/agents", { body });
  const settings = `HASHEE_URL=${base}\nHASHEE_AGENT_TOKEN=${token}\nHASHEE_AGENT_KEY=${key}`;
  const link = connectUrl(base, id, keys);
  const made = find("#made");
  fill(made, { settings, link });
  find<HTMLAnchorElement>("#connect").href = connectUrl("", id, keys);
  find("#download").onclick = () =>
    download("hashee-agent.env", `${settings}\n# ${link}\n`, "application/octet-stream");
  form.hidden = true;
  made.hidden = false;
  made.focus();
});
find<HTMLButtonElement>("button.primary", form).disabled = false;
