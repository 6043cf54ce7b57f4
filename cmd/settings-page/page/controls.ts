import { empty, field, h, note, problemLine, redraw, textInput } from "./dom.ts";
import { save, settings } from "./store.ts";

/** Controls that each show one setting, and save it as it changes. */

export type Choices = Record<string, string>;

export const EVAL_CHOICES: Choices = { disabled: "Off", readonly: "Read-only", readwrite: "Read-write" };

/** Binds controls to a setting. They are disabled while a variable is set for one of the settings in `overriders`. */
function bindSetting(key: string, overriders: string[], controls: HTMLElement, show: (value: unknown) => void) {
  const { element: problem, watch } = problemLine();
  const overrideNote = note();
  const group = h("fieldset", {}, controls);
  settings.on(({ values, variables }) => {
    const variable = overriders.map((name) => variables[name]).find(Boolean);
    group.disabled = variable !== undefined;
    overrideNote.textContent = variable ? `${variable} is set, and takes precedence.` : "";
    show(values[key]);
  });
  return {
    element: h("div", {}, group, overrideNote, problem),
    change: (action: "set" | "unset", value?: string) => watch(save({ action, key, value })),
  };
}

export function toggle(key: string, label: string): HTMLElement {
  const input = h("input", { type: "checkbox", role: "switch", "aria-label": label });
  const { element, change } = bindSetting(key, [], input, (value) => {
    input.checked = value === true;
  });
  input.onchange = () => change("set", String(input.checked));
  return element;
}

export function choice(key: string, label: string, choices: Choices, overriders: string[] = []): HTMLElement {
  const radios = Object.keys(choices).map((value) => h("input", { type: "radio", name: key, value }));
  const options = radios.map((radio) => h("label", {}, radio, choices[radio.value]));
  const group = h("div", { class: "segments", role: "radiogroup", "aria-label": label }, ...options);
  const labelled = h("div", { class: "field" }, h("span", {}, label), group);
  const { element, change } = bindSetting(key, overriders, labelled, (value) => {
    for (const radio of radios) radio.checked = radio.value === value;
  });
  for (const radio of radios) radio.onchange = () => change("set", radio.value);
  return element;
}

export function textSetting(key: string, label: string, overriders: string[]): HTMLElement {
  const input = textInput({ autocomplete: "off" });
  let isEdited = false;
  const { element, change } = bindSetting(key, overriders, field(label, input), (value) => {
    if (!isEdited) input.value = String(value);
  });
  input.oninput = () => {
    isEdited = true;
  };
  input.onchange = () => {
    isEdited = false;
    void (input.value.trim() ? change("set", input.value) : change("unset"));
  };
  return element;
}

export function folderList(key: string, purpose: string): HTMLElement {
  const list = h("ul", { class: "folders" });
  const input = textInput({ required: "", placeholder: "~/folder", "aria-label": `Folder for ${purpose}` });
  const add = h("button", { "aria-label": `Add a folder for ${purpose}` }, "Add");
  const form = h("form", { class: "inline" }, input, add);
  const row = (folder: string): HTMLElement => {
    const label = `Remove ${folder} from ${purpose}`;
    const remove = h("button", { type: "button", class: "quiet", "aria-label": label }, "Remove");
    remove.onclick = () => {
      // Move the focus first, as this button is about to be removed.
      input.focus();
      void change("unset", folder);
    };
    return h("li", {}, h("code", {}, folder), remove);
  };
  const { element, change } = bindSetting(key, [key], h("div", {}, list, form), (value) => {
    const folders = value as string[];
    redraw(list, folders, () =>
      folders.length > 0 ? folders.map(row) : [h("li", {}, empty("No folder is allowed."))],
    );
  });
  form.onsubmit = async (event) => {
    event.preventDefault();
    const typed = input.value;
    if ((await change("set", typed)) && input.value === typed) form.reset();
  };
  return element;
}
