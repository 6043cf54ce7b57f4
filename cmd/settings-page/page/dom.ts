export type Child = Node | string | false | undefined;

/** An element with these attributes. Strings become text nodes, so no name or title can be markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

const shown = new WeakMap<Element, string>();

/** Redraws `parent` only if `data` has changed, so that polling does not disturb the focus or a selection. */
export function redraw(parent: Element, data: unknown, draw: () => Child[]): void {
  const key = JSON.stringify(data);
  if (shown.get(parent) === key) return;
  shown.set(parent, key);
  parent.replaceChildren(...h("div", {}, ...draw()).childNodes);
}

export function section(id: string, title: string, lead: string, ...children: Child[]): HTMLElement {
  const heading = h("h2", { id: `${id}-title` }, title);
  return h("section", { id, "aria-labelledby": heading.id }, heading, h("p", { class: "lead" }, lead), ...children);
}

export function badge(text: string, tone: "good" | "warn" | "plain" = "plain"): HTMLElement {
  return h("span", { class: `badge ${tone}` }, text);
}

export function note(...children: Child[]): HTMLElement {
  return h("p", { class: "note" }, ...children);
}

export function card(...children: Child[]): HTMLElement {
  return h("div", { class: "card" }, ...children);
}

export function textInput(attributes: Record<string, string>): HTMLInputElement {
  return h("input", { type: "text", spellcheck: "false", ...attributes });
}

export function empty(text: string): HTMLElement {
  return h("p", { class: "empty" }, text);
}

export function dataTable(headings: string[], rows: Child[][]): HTMLElement {
  const head = h("thead", {}, h("tr", {}, ...headings.map((text) => h("th", { scope: "col" }, text))));
  const body = h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell)))));
  return h("table", {}, head, body);
}

export function field(label: string, control: HTMLElement): HTMLElement {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

export const toast = h("div", { class: "toast", role: "status" });
let toastTimer: ReturnType<typeof setTimeout> | undefined;

export function announce(text: string): void {
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 2500);
}

export function commandToCopy(label: string, command: string): HTMLElement {
  const code = h("code", {}, command);
  const button = h("button", { type: "button", "aria-label": `Copy the command: ${label}` }, "Copy");
  button.onclick = () =>
    navigator.clipboard.writeText(command).then(
      () => announce("Copied"),
      () => getSelection()?.selectAllChildren(code),
    );
  return h("div", { class: "field" }, h("span", {}, label), h("div", { class: "command" }, code, button));
}

/** Shows one control's last error until it next succeeds. `watch` resolves with whether the work succeeded. */
export function problemLine(): { element: HTMLElement; watch(work: Promise<unknown>): Promise<boolean> } {
  const element = h("p", { class: "problem", role: "alert" });
  const show = (text: string): boolean => {
    if (element.textContent !== text) element.textContent = text;
    return text === "";
  };
  return {
    element,
    watch: (work) =>
      work.then(
        () => show(""),
        ({ message }: Error) => show(message),
      ),
  };
}
