import { find } from "../lib/dom";
import { unlock, unlockIfStored } from "../lib/vault";

const button = document.getElementById("unlock");

if (!button) {
  await unlock();
  location.reload();
} else if (!(await unlockIfStored())) {
  button.hidden = false;
  button.onclick = () => {
    find("#unlock").hidden = true;
    void unlock();
  };
}
