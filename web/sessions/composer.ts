// Writing a message, or editing the last one. Nothing typed is lost until the server has it.

import { newId } from "../formats/keys";
import { IMAGE_BYTES, MIB } from "../formats/limits";
import { clone, find, onSubmit, Problem, showProblem, text } from "../lib/dom";
import type { Message } from "./message";
import { isImage } from "./prose";

export interface Draft {
  content: string;
  images: string[];
}

/** `itemId` stays the same while the draft does, so that a retry makes no duplicate. */
type Deliver = (draft: Draft, itemId: string, replaces?: Message) => Promise<void>;

export class Composer {
  readonly #field: HTMLTextAreaElement;
  #images: string[] = [];
  #itemId = newId();
  #editing?: { message: Message; setAside: Draft };

  constructor(
    private readonly form: HTMLFormElement,
    deliver: Deliver,
  ) {
    const field = find<HTMLTextAreaElement>("textarea", form);
    const picker = find<HTMLInputElement>("[type=file]", form);
    const send = find<HTMLButtonElement>("button.primary", form);
    this.#field = field;

    onSubmit(form, async () => {
      if (!field.value.trim() && !this.#images.length) return;
      const [draft, editing] = [this.#draft, this.#editing];
      await deliver(draft, this.#itemId, editing?.message);
      if (editing) return this.#stopEditing();
      // What was typed or attached while it was on its way stays.
      const rest = field.value.startsWith(draft.content)
        ? field.value.slice(draft.content.length)
        : field.value;
      this.#show({ content: rest, images: this.#images.filter((image) => !draft.images.includes(image)) });
    });
    field.oninput = () => this.#changed();
    field.onkeydown = (event) => {
      if (event.isComposing || event.keyCode === 229) return; // Enter and Escape belong to the input method.
      if (event.key === "Escape") this.#stopEditing();
      // A touch keyboard has no Shift, and so no other way to break a line.
      if (event.key !== "Enter" || event.shiftKey || matchMedia("(pointer: coarse)").matches) return;
      event.preventDefault();
      send.click();
    };
    find(".editing button", form).onclick = () => this.#stopEditing();
    find(".attach", form).onclick = () => picker.click();
    picker.onchange = () => {
      void this.#attach([...(picker.files ?? [])]);
      picker.value = "";
    };
    field.onpaste = (event) => {
      // Cells copied from a spreadsheet come as text and as a picture of it.
      if (!event.clipboardData?.getData("text/plain"))
        void this.#attach([...(event.clipboardData?.files ?? [])]);
    };
    form.ondragover = (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault();
    form.ondrop = (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      void this.#attach([...event.dataTransfer.files]);
    };
    form.hidden = false;
  }

  focus(): void {
    this.#field.focus({ preventScroll: true });
  }

  edit(message: Message): void {
    this.#editing = { message, setAside: this.#editing?.setAside ?? this.#draft };
    this.#show(message);
    this.#field.focus();
  }

  get #draft(): Draft {
    return { content: this.#field.value, images: this.#images };
  }

  #stopEditing(): void {
    const setAside = this.#editing?.setAside;
    this.#editing = undefined;
    if (setAside) this.#show(setAside);
  }

  #show({ content, images }: Draft): void {
    if (this.#field.value !== content) this.#field.value = content;
    this.#images = images;
    find(".editing", this.form).hidden = !this.#editing;
    find(".attachments", this.form).replaceChildren(
      ...images.map((image, index) => {
        const button = clone("attachment");
        find<HTMLImageElement>("img", button).src = image;
        button.onclick = () => {
          this.#show({ ...this.#draft, images: images.toSpliced(index, 1) });
          this.focus();
        };
        return button;
      }),
    );
    this.#changed();
  }

  #changed(): void {
    this.#itemId = newId();
    this.#field.style.height = "auto";
    this.#field.style.height = `${this.#field.scrollHeight}px`;
  }

  async #attach(files: File[]): Promise<void> {
    find("[data-problem]", this.form).hidden = true;
    for (const file of files) {
      try {
        const image = await read(file);
        this.#show({ ...this.#draft, images: [...this.#images, image] });
      } catch (error) {
        showProblem(this.form, error);
      }
    }
  }
}

async function read(file: File): Promise<string> {
  const { name } = file;
  if (file.size > IMAGE_BYTES) throw new Problem(text("image-too-large", { name, limit: IMAGE_BYTES / MIB }));
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsDataURL(file));
  const src = String(reader.result);
  const decodes = () =>
    Object.assign(new Image(), { src })
      .decode()
      .then(
        () => true,
        () => false,
      );
  if (!isImage(src) || !(await decodes())) throw new Problem(text("not-an-image", { name }));
  return src;
}
