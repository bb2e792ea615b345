import { HasheeError } from "../formats/errors";
import { newId } from "../formats/keys";
import { act, find, findAll, onSubmit, Problem, text, toast } from "./dom";
import { RecordForm } from "./record-form";
import type { Collection, VaultRecord } from "./records";

/** The dialog that adds, edits and deletes a record. `onChange` gets no record for one that is gone. */
export function mountEditor(
  collection: Collection,
  kind: string,
  onChange: (id: string, record?: VaultRecord) => void,
): (record?: VaultRecord) => void {
  const dialog = find<HTMLDialogElement>("#editor");
  const element = find<HTMLFormElement>("form", dialog);
  const remove = find<HTMLButtonElement>("#delete");
  const form = new RecordForm(element);
  let target: { id: string; revision?: number };

  function aimAt(record?: VaultRecord): void {
    // The id of a new record is fixed here, so that saving again after a lost answer makes no twin.
    target = record ?? { id: newId() };
    for (const part of findAll("[data-when]", dialog))
      part.hidden = part.dataset.when !== (record ? "old" : "new");
  }

  onSubmit(element, async () => {
    if (target.revision && !form.changed) return dialog.close();
    const { id, revision } = target;
    try {
      const saved = await collection.put(id, form.read(), revision);
      dialog.close();
      onChange(id, saved);
    } catch (error) {
      if (!(error instanceof HasheeError && error.code === "CONFLICT")) throw error;
      onChange(id, await collection.get(id));
      aimAt();
      throw new Problem(text("conflict"));
    }
  });

  remove.onclick = () => {
    if (!confirm(text("confirm-delete"))) return;
    void act(remove, async () => {
      await collection.delete(target.id);
      dialog.close();
      onChange(target.id);
      toast(text("deleted"));
    });
  };

  const mayClose = () => !form.changed || confirm(text("confirm-discard"));
  find("#cancel").onclick = () => mayClose() && dialog.close();
  dialog.addEventListener("cancel", (event) => mayClose() || event.preventDefault());
  addEventListener("beforeunload", (event) => dialog.open && form.changed && event.preventDefault());

  return (record) => {
    aimAt(record);
    form.show(record?.body ?? { kind });
    find("[data-problem]", dialog).hidden = true;
    dialog.showModal();
  };
}
