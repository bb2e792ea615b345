import { find, onSubmit, showProblem, text, toast } from "../lib/dom";
import { RecordForm } from "../lib/record-form";
import { Collection } from "../lib/records";
import { unlock } from "../lib/vault";

const vault = await unlock();
const collection = new Collection(vault, "profile");
const id = vault.ownerId; // There is one profile, so it has the owner's id.
const element = find<HTMLFormElement>("#private-profile");
const form = new RecordForm(element);
let revision = 0;

onSubmit(element, async () => {
  const saved = await collection.put(id, form.read(), revision);
  revision = saved.revision;
  toast(text("saved"));
  form.show(saved.body);
});

try {
  const record = await collection.get(id);
  revision = record?.revision ?? 0;
  form.show(record?.body ?? { kind: "profile" });
  find<HTMLFieldSetElement>("fieldset", element).disabled = false;
} catch (error) {
  showProblem(element, error);
}
