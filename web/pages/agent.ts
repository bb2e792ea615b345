// The page needs none of this. With the key at hand, it adds a connect link that rests on no server's word.

import { explain, find, toast } from "../lib/dom";
import { connectUrl, pinnedAgent } from "../lib/relations";
import { unlockIfStored } from "../lib/vault";

const vault = await unlockIfStored();
const invite = document.getElementById("invite");

if (vault && invite) {
  const { agent = "", base = "" } = invite.dataset;
  try {
    find("#connect-url").textContent = connectUrl(base, agent, (await pinnedAgent(vault, agent)).agentKeys);
    invite.hidden = false;
  } catch (error) {
    toast(explain(error), "error");
  }
}
