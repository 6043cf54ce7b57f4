import { forEachChild, isElement, isText, queryDeep } from "../dom/tree.ts";
import { isPassword } from "../read/secrets.ts";

/** Draws secrets as dots for a capture. It uses style sheets alone, so the page's observers see no change. */

let holders: Element[] = [];
const sheets = new Map<Document | ShadowRoot, CSSStyleSheet>();

/** Each text that the document may draw. `concealTexts` takes indexes into this list. */
export function drawnTexts(): string[] {
  const texts: string[] = [];
  holders = [];
  for (const pending: Element[] = [document.documentElement]; pending.length > 0; ) {
    const element = pending.pop() as Element;
    const children: Element[] = [];
    let text = element.matches("input:not([type=hidden]), textarea") ? (element as HTMLInputElement).value : "";
    forEachChild(element, (child) => {
      if (isText(child)) text += child.data;
      else if (isElement(child) && !child.matches("head, script, style")) children.push(child);
    });
    for (const child of children.reverse()) pending.push(child);
    if (!text.trim()) continue;
    texts.push(text);
    holders.push(element);
  }
  return texts;
}

/** Conceals those texts, and each secret field that shows what it holds. */
export function concealTexts(indexes: number[]): void {
  const fields = queryDeep(document, "input:not([type=password]), textarea").filter(isPassword);
  for (const element of [...fields, ...indexes.flatMap((index) => holders[index] ?? [])]) {
    const root = element.getRootNode() as Document | ShadowRoot;
    const sheet = sheets.get(root) ?? new CSSStyleSheet();
    if (!sheets.has(root)) root.adoptedStyleSheets.push(sheet);
    sheets.set(root, sheet);
    sheet.insertRule(
      `${pathOf(element)} { -webkit-text-security: disc !important; :where(& > *) { -webkit-text-security: none } }`,
    );
  }
  holders = [];
}

export function revealTexts(): void {
  for (const [root, sheet] of sheets) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((one) => one !== sheet);
  sheets.clear();
}

function pathOf(element: Element): string {
  const parent = element.parentNode as ParentNode;
  if (parent === document) return ":root";
  const step = `:nth-child(${Array.prototype.indexOf.call(parent.children, element) + 1})`;
  return `${element.parentElement ? pathOf(element.parentElement) : ":host"} > ${step}`;
}
