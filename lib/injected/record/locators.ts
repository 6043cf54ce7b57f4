import type { Named } from "../../page-api/recorder.ts";
import type { Criteria } from "../../page-api/types.ts";
import { tidy } from "../dom/text.ts";
import { page } from "./channel.ts";

/** Generates the locator most likely to survive a reload, by testing each candidate as a replay would. */

const MAX_NAME_CHARS = 200;
const MAX_TEXT_CHARS = 80;
const MAX_ROW_KEYS = 3;
const NAMING_ATTRIBUTES = ["data-testid", "data-test", "data-cy", "id", "name", "aria-label", "title", "alt"];
/** Counters and hashes change with each load or build, and a name like `row-2` depends on the order. */
const GENERATED = /\d|^[:«_]|^(?:css|sc)-/;
const STATE_CLASS = /active|hover|focus|select|open|chosen|ghost|drag|over|current/i;

/** Whether a replay would choose this element, and no other. */
function isUnique(element: Element, criteria: Criteria): boolean {
  const ranked = page.ranking(criteria);
  const own = ranked.find(([match]) => match === element);
  if (!own) return false;
  const { visible, rank } = page.weigh(own, criteria);
  const competes = (match: [Element, number]): boolean => {
    const other = page.weigh(match, criteria);
    return !visible || (other.visible && other.rank <= rank);
  };
  return !ranked.some((match) => match !== own && competes(match));
}

function withRow(element: Element, criteria: Criteria): Criteria | undefined {
  const peers = page.ranking(criteria).map(([peer]) => peer);
  if (!peers.includes(element)) return undefined;
  const keys = page.rowKeys(peers, element).slice(0, MAX_ROW_KEYS);
  return keys
    .map((key, index) => ({ ...criteria, row: index ? keys.slice(0, index + 1) : key }))
    .find((narrowed) => isUnique(element, narrowed));
}

function byNameOrText(element: Element): Criteria[] {
  const control = page.currentControls(false).find((one) => one.element === element);
  if (control && !/^(?:clickable|scrollable)$/.test(control.role) && control.name.length <= MAX_NAME_CHARS)
    return control.name ? [{ role: control.role, name: control.name }] : [];
  if (page.kindOf(element)) return [];
  const name = control?.name || tidy((element as HTMLElement).innerText ?? element.textContent);
  // The text of a list or a drop zone is that of whatever it holds at the moment.
  const child = element.firstElementChild;
  const isContainer = !control && child && !/^(?:inline|contents)/.test(getComputedStyle(child).display);
  return name && name.length <= MAX_TEXT_CHARS && !isContainer ? [{ name }] : [];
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

function tagSelector(element: Element): string {
  const tag = CSS.escape(element.localName);
  if (element.matches("input[type]")) return `input[type=${(element as HTMLInputElement).type}]`;
  const stable = [...element.classList].find((name) => !GENERATED.test(name) && !STATE_CLASS.test(name));
  return stable ? `${tag}.${CSS.escape(stable)}` : tag;
}

function cssPath(element: Element): string {
  const parent = element.parentNode;
  const id = attributeSelectors(element, false).find((selector) => selector.startsWith("#"));
  if (id && element.getRootNode() === document && document.querySelectorAll(id).length === 1) return id;
  const tag = CSS.escape(element.localName);
  if (!parent || parent === document || element === document.body) return tag;
  const sameTag = [...parent.children].filter(({ localName }) => localName === element.localName);
  const step = sameTag.length > 1 ? `${tag}:nth-of-type(${sameTag.indexOf(element) + 1})` : tag;
  return parent instanceof ShadowRoot
    ? `${cssPath(parent.host)} >>> :host > ${step}`
    : `${cssPath(parent as Element)} > ${step}`;
}

export function locatorFor(element: Element): Named {
  const pierceShadow = element.getRootNode() !== document || undefined;
  const by = (selectors: string[]): Criteria[] => selectors.map((selector) => ({ selector, pierceShadow }));
  const words = byNameOrText(element);
  const own = [...words, ...by(attributeSelectors(element, false))];
  const [kind] = by([tagSelector(element)]) as [Criteria];
  let place = own.find((criteria) => isUnique(element, criteria));
  for (const criteria of own) place ??= withRow(element, criteria);
  place ??= isUnique(element, kind) ? kind : withRow(element, kind);
  if (place) return { place, ownDocument: { selector: CSS.escape(element.localName), pierceShadow } };
  const numbered = by(attributeSelectors(element, true)).find((criteria) => isUnique(element, criteria));
  // If the order changes, the name stops a replay from acting on the wrong element.
  const name = words[0]?.role ? words[0].name : undefined;
  return { place: { ...(numbered ?? { selector: cssPath(element) }), name }, byPosition: true };
}

/** A locator for an element that is not a control. It tries the text inside before falling back to a position. */
export function locatorForRegion(element: Element): Named {
  const own = locatorFor(element);
  if (!own.byPosition) return own;
  const leaf = [...element.querySelectorAll("*")].find((one) => !one.firstElementChild && tidy(one.textContent));
  const inner = leaf && locatorFor(leaf);
  return inner && !inner.byPosition ? inner : own;
}

/** The control that a press on `hit` acts on or, outside any, `hit` itself. */
export function controlAt(hit: Element): Element {
  const controls = new Map(page.currentControls(true).map(({ element, role }) => [element, role]));
  const owner = page.closest(hit, (up) => controls.has(up) || Boolean((up as HTMLLabelElement).control));
  const control = (owner as HTMLLabelElement | undefined)?.control ?? owner;
  if (control && controls.has(control) && !/^(?:scrollable|dialog)$/.test(controls.get(control) as string)) {
    // A clickable row is better identified by the cell that was pressed than by all of its text.
    const isVague = controls.get(control) === "clickable" && control !== hit && byNameOrText(control).length === 0;
    if (!isVague || !tidy(hit.textContent)) return control;
  }
  return hit instanceof SVGElement && !tidy(hit.textContent) ? (hit.ownerSVGElement ?? hit) : hit;
}

/** A selector for the `iframe` that shows a frame. */
export function frameSelector(frameId: string): string | undefined {
  const frames = page.ranking({ selector: "iframe, frame, object, embed", pierceShadow: true });
  const [owner] = frames.find(([element]) => page.frameIds.get(element) === frameId) ?? [];
  if (!owner) return undefined;
  const src = owner.getAttribute("src")?.replace(/^(?:https?:)?\/\/[^/]+|[?#].*/gs, "");
  const selectors = [
    ...attributeSelectors(owner, false),
    tagSelector(owner),
    ...(src && src.length <= MAX_TEXT_CHARS ? [`[src*=${JSON.stringify(src)}]`] : []),
  ];
  const matchesOnlyOwner = (selector: string): boolean => {
    const [first, second] = page.ranking({ selector });
    return first?.[0] === owner && !second;
  };
  return selectors.find(matchesOnlyOwner) ?? cssPath(owner);
}
