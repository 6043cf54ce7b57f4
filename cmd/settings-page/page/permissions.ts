import { type Choices, choice, EVAL_CHOICES, folderList } from "./controls.ts";
import { card, h, note, section } from "./dom.ts";
import { settings } from "./store.ts";

const EVAL_MEANINGS: Choices = {
  disabled: "Agents cannot run scripts in pages.",
  readonly: "Scripts can read a page, but not change it or see its cookies, storage and passwords.",
  readwrite: "Scripts can do all that the page can, and can read its tokens and passwords.",
};

export function permissionsSection(): HTMLElement {
  const meaning = note();
  settings.on(({ values }) => {
    const origins = values.eval_mode === "readonly" ? (values.readwrite_origins as string[]).join(", ") : "";
    const exception = origins && ` On ${origins} (readwrite_origins), they can do all that the page can.`;
    meaning.textContent = (EVAL_MEANINGS[String(values.eval_mode)] ?? "") + exception;
  });
  const folders = (key: string, title: string, summary: string): HTMLElement =>
    card(h("h3", {}, title), note(summary), folderList(key, title.toLowerCase()));
  return section(
    "permissions",
    "Permissions",
    "What agents may do. Hidden files and secrets stay out of reach in every folder.",
    card(choice("eval_mode", "Scripts outside the lanes", EVAL_CHOICES, ["eval_mode"]), meaning),
    h(
      "div",
      { class: "pairs" },
      folders("upload_roots", "Uploads", "Agents may read files in these folders."),
      folders("download_roots", "Downloads", "Agents may write files in these folders."),
    ),
  );
}
