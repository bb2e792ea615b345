import { PublicKeys } from "../formats/keys";
import { fill, find, onSubmit, Problem, showProblem, text } from "../lib/dom";
import { connect, fetchAgent, pinOf, type Relation } from "../lib/relations";
import { carriedFingerprint } from "../lib/storage";
import { unlock } from "../lib/vault";

const form = find<HTMLFormElement>("#connect");
const agentId = form.dataset.agent ?? "";
const fingerprint = carriedFingerprint().toLowerCase();
addEventListener("hashchange", () => location.hash !== "#main" && location.reload());
const vault = await unlock();

async function checkedAgent(): Promise<Relation> {
  const agent = await fetchAgent(agentId);
  if (!agent.active) throw new Problem(text("disabled"));
  if (!fingerprint && agent.relation) return pinOf(vault, agentId, agent);
  if (!/^[0-9a-f]{64}$/.test(fingerprint)) throw new Problem(text("incomplete"));
  const agentKeys = PublicKeys.fromWire(agent.keys);
  if (agentKeys.fingerprint(agentId) !== fingerprint) throw new Problem(text("mismatch"));
  return { ownerId: vault.ownerId, agentId, agentName: agent.name, agentKeys };
}

try {
  const pin = await checkedAgent();
  fill(form, {
    name: pin.agentName,
    verdict: text(fingerprint ? "as-linked" : "as-before"),
    fingerprint: pin.agentKeys.fingerprint(agentId),
  });
  onSubmit(form, async () => location.assign(`/sessions/${await connect(vault, pin)}/`));
  find("#matches").hidden = find("button.primary", form).hidden = false;
} catch (error) {
  showProblem(form, error);
}
