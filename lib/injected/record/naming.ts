import type { Named } from "../../page-api/recorder.ts";
import type { Criteria } from "../../page-api/types.ts";
import { tidy } from "../dom/text.ts";
import { page } from "./link.ts";

/** Finds the way to name an element that is likeliest to outlast a reload, by trying each as a replay would. */

const MAX_NAME_CHARS = 200;
const MAX_TEXT_CHARS = 80;
const MAX_ROW_KEYS = 3;
const NAMING_ATTRIBUTES = ["data-testid", "data-test", "data-cy", "id", "name", "aria-label", "title", "alt"];
/** Counters and hashes are given out again on each load or build, and `row-2` follows the order. */
const GENERATED = /\d|^[:«_]|^(?:css|sc)-/;
const STATE_CLASS = /active|hover|focus|select|open|chosen|ghost|drag|over|current/i;

/** Whether a replay would choose this element, and no other. */
function isOnly(element: Element, criteria: Criteria): boolean {
  const ranked = page.ranking(criteria);
  const own = ranked.find(([match]) => match === element);
  if (!own) return false;
  const { visible, rank } = page.weigh(own, criteria);
  const isRival = (match: [Element, number]): boolean => {
    const other = page.weigh(match, criteria);
    return !visible || (other.visible && other.rank <= rank);
  };
  return !ranked.some((match) => match !== own && isRival(match));
}

function withRow(element: Element, criteria: Criteria): Criteria | undefined {
  const peers = page.ranking(criteria).map(([peer]) => peer);
  if (!peers.includes(element)) return undefined;
  const keys = page.rowKeys(peers, element).slice(0, MAX_ROW_KEYS);
  return keys
    .map((key, index) => ({ ...criteria, row: index ? keys.slice(0, index + 1) : key }))
    .find((narrowed) => isOnly(element, narrowed));
}

function byWords(element: Element): Criteria[] {
  const control = page.currentControls(false).find((one) => one.element === element);
  if (control && !/^(?:clickable|scrollable)$/.test(control.role) && control.name.length <= MAX_NAME_CHARS)
    return control.name ? [{ role: control.role, name: control.name }] : [];
  if (page.kindOf(element)) return [];
  const name = control?.name || tidy((element as HTMLElement).innerText ?? element.textContent);
  // The text of a list or a drop zone is that of whatever it holds at the moment.
  const isContainer =
    !control && element.childElementCount > 0 && !/^(?:inline|contents)/.test(displayOfChild(element));
  return name && name.length <= MAX_TEXT_CHARS && !isContainer ? [{ name }] : [];
}

function displayOfChild({ firstElementChild }: Element): string {
  return firstElementChild ? getComputedStyle(firstElementChild).display : "";
}

function attributeSelectors(element: Element, generated: boolean): string[] {
  const tag = CSS.escape(element.localName);
  return NAMING_ATTRIBUTES.flatMap((attribute) => {
    const value = element.getAttribute(attribute);
    if (!value || value.length > MAX_TEXT_CHARS || GENERATED.test(value) !== generated) return [];
    if (attribute === "id") return `#${CSS.escape(value)}`;
    return `${attribute.startsWith("data-") ? "" : tag}[${attribute}=${JSON.stringify(tidy(value))}]`;
  });
}

function kindSelector(element: Element): string {
  const tag = CSS.escape(element.localName);
  if (element.matches("input[type]")) return `input[type=${(element as HTMLInputElement).type}]`;
  const lasting = [...element.classList].find((name) => !GENERATED.test(name) && !STATE_CLASS.test(name));
  return lasting ? `${tag}.${CSS.escape(lasting)}` : tag;
}

function pathTo(element: Element): string {
  const parent = element.parentNode;
  const [id] = attributeSelectors(element, false).filter((selector) => selector.startsWith("#"));
  if (id && (element.getRootNode() as Document).querySelectorAll(id).length === 1 && element.getRootNode() === document)
    return id;
  const tag = CSS.escape(element.localName);
  if (!parent || parent === document || element === document.body) return tag;
  const like = [...parent.children].filter(({ localName }) => localName === element.localName);
  const step = like.length > 1 ? `${tag}:nth-of-type(${like.indexOf(element) + 1})` : tag;
  return parent instanceof ShadowRoot
    ? `${pathTo(parent.host)} >>> :host > ${step}`
    : `${pathTo(parent as Element)} > ${step}`;
}

export function nameElement(element: Element): Named {
  const pierceShadow = element.getRootNode() !== document || undefined;
  const by = (selectors: string[]): Criteria[] => selectors.map((selector) => ({ selector, pierceShadow }));
  const words = byWords(element);
  const own = [...words, ...by(attributeSelectors(element, false))];
  const [kind] = by([kindSelector(element)]) as [Criteria];
  let place = own.find((way) => isOnly(element, way));
  for (const way of own) place ??= withRow(element, way);
  place ??= isOnly(element, kind) ? kind : withRow(element, kind);
  if (place) return { place, ownDocument: { selector: CSS.escape(element.localName), pierceShadow } };
  const numbered = by(attributeSelectors(element, true)).find((way) => isOnly(element, way));
  // Should the order change, the name keeps a replay from acting on something else.
  const name = words[0]?.role ? words[0].name : undefined;
  return { place: { ...(numbered ?? { selector: pathTo(element) }), name }, byPosition: true };
}

/** The same for something that is not a control, trying the text inside it before settling for a position. */
export function nameRegion(element: Element): Named {
  const own = nameElement(element);
  if (!own.byPosition) return own;
  const leaves = [...element.querySelectorAll("*")].filter(
    (inner) => !inner.firstElementChild && tidy(inner.textContent),
  );
  const inner = leaves[0] && nameElement(leaves[0]);
  return inner && !inner.byPosition ? inner : own;
}

/** The control that a press on `hit` acts on or, outside any, `hit` itself. */
export function controlAt(hit: Element): Element {
  const controls = new Map(page.currentControls(true).map(({ element, role }) => [element, role]));
  const owner = page.closest(hit, (up) => controls.has(up) || Boolean((up as HTMLLabelElement).control));
  const control = (owner as HTMLLabelElement | undefined)?.control ?? owner;
  if (control && controls.has(control) && !/^(?:scrollable|dialog)$/.test(controls.get(control) as string)) {
    // A row that takes clicks is better known by the cell that was pressed than by all of its text.
    const isVague = controls.get(control) === "clickable" && control !== hit && byWords(control).length === 0;
    if (!isVague || !tidy(hit.textContent)) return control;
  }
  return hit instanceof SVGElement && !tidy(hit.textContent) ? (hit.ownerSVGElement ?? hit) : hit;
}

/** A selector for the `iframe` that shows a frame. */
export function frameSelector(frameId: string): string | undefined {
  const frames = page.ranking({ selector: "iframe, frame, object, embed", pierceShadow: true });
  const [owner] = frames.find(([element]) => page.frameIds.get(element) === frameId) ?? [];
  if (!owner) return undefined;
  const address = owner.getAttribute("src")?.replace(/^(?:https?:)?\/\/[^/]+|[?#].*/gs, "");
  const selectors = [
    ...attributeSelectors(owner, false),
    kindSelector(owner),
    ...(address && address.length <= MAX_TEXT_CHARS ? [`[src*=${JSON.stringify(address)}]`] : []),
  ];
  const namesIt = (selector: string): boolean => {
    const [first, second] = page.ranking({ selector });
    return first?.[0] === owner && !second;
  };
  return selectors.find(namesIt) ?? pathTo(owner);
}
