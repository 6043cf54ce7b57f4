const NAMED_BY_CONTENT = new Set(
  "button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem clickable".split(" "),
);
const FIELD_ROLES = new Set("textbox searchbox combobox slider spinbutton".split(" "));
const LINK_ROLES = /^doc-(?:backlink|biblioref|glossref|noteref)$/;

const INPUT_ROLES: Record<string, string> = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  color: "color",
  date: "date",
  time: "time",
  "datetime-local": "datetime",
  month: "month",
  week: "week",
};

/** Editors that draw their own lines and take keys through a hidden field. */
export const CODE_EDITOR = ".CodeMirror, .monaco-editor, .ace_editor, .cm-content";

export const NESTED_CONTROL =
  "a[href], button, input, select, textarea, summary, iframe, [contenteditable], [onclick], [role]:not([role=img], [role=presentation], [role=none])";

export function explicitRole(element: Element): string | undefined {
  return element.getAttribute("role")?.trim().toLowerCase().split(/\s+/)[0];
}

/** The ARIA role of an element that its tag or attributes make interactive. Undefined for any other. */
export function controlRole(element: Element, tag: string = element.localName): string | undefined {
  if (!element.hasAttributes()) return nativeRole(element, tag);
  const explicit = explicitRole(element);
  if (explicit && explicit !== "clickable" && (NAMED_BY_CONTENT.has(explicit) || FIELD_ROLES.has(explicit))) {
    return explicit;
  }
  if (explicit && LINK_ROLES.test(explicit)) return "link";
  if (isEditingHost(element) || (tag === "div" && element.matches(CODE_EDITOR))) return "textbox";
  return nativeRole(element, tag);
}

function nativeRole(element: Element, tag: string): string | undefined {
  switch (tag) {
    case "a":
    case "area":
      return element.hasAttribute("href") || element.hasAttribute("xlink:href") ? "link" : undefined;
    case "button":
      return "button";
    case "summary":
      return element.parentElement?.localName === "details" ? "button" : undefined;
    case "textarea":
      return "textbox";
    case "select": {
      const { multiple, size } = element as HTMLSelectElement;
      return multiple || size > 1 ? "listbox" : "combobox";
    }
    case "input": {
      const { type, list } = element as HTMLInputElement;
      if (type === "hidden") return undefined;
      const role = INPUT_ROLES[type] ?? "textbox";
      if (role === "checkbox" && element.hasAttribute("switch")) return "switch";
      return list && /box$|spinbutton/.test(role) && role !== "checkbox" ? "combobox" : role;
    }
    case "video":
    case "audio":
      return element.hasAttribute("controls") ? tag : undefined;
    case "body":
      return document.designMode === "on" ? "textbox" : undefined;
    default:
      return undefined;
  }
}

export function isEditingHost(element: Element): boolean {
  return (
    element.hasAttribute("contenteditable") &&
    (element as HTMLElement).isContentEditable &&
    !element.parentElement?.isContentEditable
  );
}

export function isNamedByContent(role: string): boolean {
  return NAMED_BY_CONTENT.has(role);
}

export function headingLevel(element: Element, tag: string, role: string | undefined): number {
  if (role ? role !== "heading" : tag.length !== 2 || !/^h[1-6]$/.test(tag)) return 0;
  return Math.min(6, Number(element.getAttribute("aria-level")) || Number(tag[1]) || 2);
}

export function isToggleInput(element: Element | null | undefined): element is HTMLInputElement {
  return element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio");
}
