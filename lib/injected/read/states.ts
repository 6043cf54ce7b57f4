import { withoutPayload } from "../../base/text.ts";
import { CODE_EDITOR, isNamedByContent, isToggleInput } from "../dom/roles.ts";
import { quote, tidy } from "../dom/text.ts";
import { closest } from "../dom/tree.ts";
import { isPassword } from "./secrets.ts";

const LISTED_OPTIONS = 12;
const EDITOR_LINE = ".CodeMirror-line, .view-line, .ace_line, .cm-line";

export interface StateOptions {
  links?: boolean;
  allOptions?: boolean;
}

export function isDisabled(element: Element): boolean {
  return element.matches(":disabled") || element.closest('[aria-disabled="true"]') !== null;
}

export function isReadOnly(element: Element): boolean {
  return (element as HTMLInputElement).readOnly === true || element.getAttribute("aria-readonly") === "true";
}

export function checkedState(element: Element): "true" | "false" | "mixed" {
  if (isToggleInput(element))
    return element.indeterminate && element.type === "checkbox" ? "mixed" : `${element.checked}`;
  const state = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed");
  return state === "true" || state === "mixed" ? state : "false";
}

export function fieldValue(element: Element): string {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(optionLabel).join(", ");
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map(({ name }) => name).join(", ");
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  const announced = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  if (announced !== null) return announced;
  const text = element.matches(CODE_EDITOR) ? codeOf(element) : linesOf(element).join("\n");
  return text.replace(/\u00a0/g, " ").replace(/[\u200b\ufeff]/g, "");
}

function codeOf(editor: Element): string {
  const lines = [...editor.querySelectorAll<HTMLElement>(EDITOR_LINE)].filter(
    (line) => !line.closest(".CodeMirror-measure"),
  );
  // Monaco's lines are in no particular DOM order, and are positioned absolutely.
  if (editor.matches(".monaco-editor")) lines.sort((a, b) => a.offsetTop - b.offsetTop);
  return lines.map((line) => (line.querySelector(".cm-placeholder") ? "" : line.textContent)).join("\n");
}

/** An editor's text with one line for each paragraph, where `innerText` would put blank lines between them. */
function linesOf(block: Element): string[] {
  const lines: string[] = [];
  let line: string | undefined;
  const visit = (node: Node): void => {
    if (node instanceof Text) {
      if (line !== undefined || node.data.trim() || !node.data.includes("\n")) line = (line ?? "") + node.data;
    } else if (node instanceof HTMLBRElement) {
      lines.push(line ?? "");
      line = undefined;
    } else if (node instanceof Element) {
      const { display } = getComputedStyle(node);
      if (display.startsWith("inline") || display === "contents") node.childNodes.forEach(visit);
      else if (display !== "none") {
        lines.push(...(line === undefined ? [] : [line]), ...linesOf(node));
        line = undefined;
      }
    }
  };
  block.childNodes.forEach(visit);
  return line === undefined ? lines : [...lines, line];
}

export function optionLabel(option: HTMLOptionElement): string {
  return tidy(option.label);
}

export function optionList(select: HTMLSelectElement, limit: number): string {
  const labels = [...select.options]
    .filter((option) => !option.matches(":disabled") && !option.hidden)
    .map(optionLabel);
  const more = labels.length > limit ? [`…${labels.length - limit} more`] : [];
  return [...labels.slice(0, limit), ...more].join("|");
}

/** A control's states as the snapshot prints them, each with a leading space. */
export function statesOf(element: Element, role: string, options: StateOptions): string {
  let states = "";
  if (role === "link") {
    const url = options.links && URL.parse(element.getAttribute("href") ?? "", element.baseURI)?.href;
    if (url) states += ` ${shortUrl(url)}`;
    if (!element.getAttributeNames().some((name) => name.startsWith("aria-"))) return states;
  }
  const is = (attribute: string): boolean => (element.getAttribute(attribute) ?? "false") !== "false";
  const checked = checkedState(element);
  if (checked === "mixed") states += " mixed";
  else if (checked === "true") states += role === "button" ? " pressed" : " checked";
  if (is("aria-selected")) states += " selected";
  if (is("aria-current")) states += " current";
  const expanded =
    element.localName === "summary"
      ? `${element.parentElement?.hasAttribute("open")}`
      : element.getAttribute("aria-expanded");
  if (expanded) states += expanded === "true" ? " expanded" : " collapsed";
  if (isDisabled(element)) states += " disabled";
  if (is("aria-invalid") || element.matches(":user-invalid")) states += " invalid";
  if (element.matches(":required") || is("aria-required")) states += " required";
  if (element.matches("input[type=file]")) states += " file";
  else if (isNamedByContent(role) || element instanceof HTMLMediaElement) return states;
  return states + fieldStates(element, role, options);
}

function fieldStates(element: Element, role: string, { allOptions }: StateOptions): string {
  let states = isReadOnly(element) ? " readonly" : "";
  if (isPassword(element))
    return (
      states +
      (fieldValue(element)
        ? " filled"
        : element.matches("[type=password], [autocomplete*=-password]")
          ? " password"
          : "")
    );
  const value = fieldValue(element);
  if (value.trim()) states += ` value=${quote(value)}`;
  if (element instanceof HTMLSelectElement) {
    if (element.multiple) states += " multiple";
    states += ` options=${quote(optionList(element, allOptions ? Infinity : LISTED_OPTIONS))}`;
  }
  for (const bound of role === "slider" ? ["min", "max"] : []) {
    const limit = Number.parseFloat(element.getAttribute(bound) ?? element.getAttribute(`aria-value${bound}`) ?? "");
    if (!Number.isNaN(limit)) states += ` ${bound}=${limit}`;
  }
  return states;
}

function shortUrl(url: string): string {
  const shown = withoutPayload(url).replace(/[()\s]/g, (character) => escape(character));
  const page = location.origin + location.pathname + location.search;
  if (shown.startsWith(`${page}#`)) return shown.slice(page.length);
  return shown.startsWith(`${location.origin}/`) ? shown.slice(location.origin.length) : shown;
}

export function isInert(element: Element): boolean {
  return closest(element, (ancestor) => ancestor.hasAttribute("inert")) !== undefined;
}
