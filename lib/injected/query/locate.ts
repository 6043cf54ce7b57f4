import { type Criteria, MAX_MATCHES, type Match } from "../../page-api/types.ts";
import { controlRole, explicitRole, headingLevel, isNamedByContent } from "../dom/roles.ts";
import { tidy } from "../dom/text.ts";
import { closest, forEachChild, isElement, isText, MAX_DEPTH, queryDeep, shadowOf } from "../dom/tree.ts";
import { isRendered, isVisible } from "../dom/visibility.ts";
import { PageError } from "../page-error.ts";
import { type Control, describe, standInFor } from "../read/controls.ts";
import { frameIds } from "../read/discovered.ts";
import { isSecretField } from "../read/secrets.ts";
import { isInert, optionLabel } from "../read/states.ts";
import { entryOf } from "../refs/registry.ts";
import { areInRow } from "../refs/row-filter.ts";
import { rendering } from "./rendering.ts";
import { label } from "./resolve.ts";

/** Splits a selector at each `>>>` that is not quoted or escaped. */
function splitAtShadows(selector: string): string[] {
  const steps = [""];
  for (const [token] of selector.matchAll(/>>>|\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|./gs)) {
    if (token === ">>>") steps.push("");
    else steps[steps.length - 1] += token;
  }
  return steps;
}

/** Runs a CSS selector. `a >>> b` looks for b in the shadow root of each a, or in a itself if it has none. */
function select(selector: string, pierceShadow = false): Element[] {
  // Matching on a value's start would spell out a password one letter at a time.
  const probesValue = /\[[^\]]*[~|^$*]=/.test(selector);
  try {
    let found: (Document | Element)[] = [document];
    for (const step of splitAtShadows(selector)) {
      const scopes = found.map((scope) => (isElement(scope) && shadowOf(scope)) || scope);
      const all = scopes.flatMap((scope) =>
        pierceShadow ? queryDeep(scope, step) : [...scope.querySelectorAll(step)],
      );
      found = [...new Set(all)];
    }
    return (found as Element[]).filter((element) => !(probesValue && isSecretField(element)));
  } catch {
    const next = "Use plain CSS, with >>> to enter a shadow root. To find an element by its words, pass `name`.";
    throw new PageError("invalid_argument", `${JSON.stringify(selector)} is not a valid CSS selector.`, next);
  }
}

/** Every matching element with its rank. A lower rank is a better match of its name or text. */
export function ranking({ selector, pierceShadow, name, role, text, row }: Criteria): [Element, number][] {
  const words = tidy(name ?? text).toLowerCase();
  let ranked: [Element, number][];
  if (selector === undefined) ranked = byNameOrText(words, role, name === undefined && text !== undefined);
  else {
    rendering.controls(false);
    const fits = (element: Element): boolean =>
      (!role || roleOf(element) === role) &&
      (name === undefined || describe(element).name.toLowerCase() === words) &&
      (text === undefined || tidy(element.textContent).toLowerCase().includes(words));
    ranked = select(selector, pierceShadow)
      .filter(fits)
      .map((element) => [element, 0]);
  }
  if (row === undefined) return ranked;
  const peers = ranked.map(([element]) => element);
  const inRow = areInRow(peers, row);
  return ranked.filter((_match, index) => inRow[index]);
}

/** Whether a match is visible, and its final rank: half a step worse if a modal dialog blocks it. */
export function weigh([element, rank]: [Element, number], { selector }: Criteria): Omit<Match, "id"> {
  return {
    visible: isVisible(element) || standInFor(element) !== undefined,
    rank: rank + (selector === undefined && isBehindModal(element) ? 0.5 : 0),
  };
}

/** The first `limit` matches, and later visible ones until `limit` of those are included. */
export function locate(criteria: Criteria, limit = MAX_MATCHES): { count: number; matches: Match[] } {
  const ranked = ranking(criteria);
  const matches: Match[] = [];
  let visibleCount = 0;
  for (const [index, match] of ranked.entries()) {
    if (index >= limit && visibleCount >= limit) break;
    const weight = weigh(match, criteria);
    const isReachable = weight.visible && Number.isInteger(weight.rank);
    if (index < limit || isReachable) matches.push({ id: entryOf(match[0]).id, ...weight });
    if (isReachable) visibleCount++;
  }
  return { count: ranked.length, matches };
}

function roleOf(element: Element): string | undefined {
  const explicit = explicitRole(element);
  const isHeading = headingLevel(element, element.localName, explicit) > 0;
  return controlRole(element) ?? (isHeading ? "heading" : (explicit ?? element.localName));
}

/** A live collection, so that weighing a thousand matches does not search the document a thousand times. */
const dialogs = document.getElementsByTagName("dialog");

function isBehindModal(element: Element): boolean {
  const hasModal = [...dialogs].some((dialog) => dialog.matches(":modal"));
  return isInert(element) || (hasModal && !closest(element, (ancestor) => ancestor.matches("dialog:modal")));
}

function byNameOrText(words: string, role: string | undefined, allowsSubstring: boolean): [Element, number][] {
  const controls = rendering.controls(true).filter((control) => !role || control.role === role);
  const named = controls.filter((control) => (!words && role) || control.name.toLowerCase() === words);
  // A dialog is often named after the button that it holds.
  if (named.length) return named.map((control) => [control.element, control.role === "dialog" ? 1 : 0]);
  const byPlaceholder = controls.filter(
    ({ element }) => tidy(element.getAttribute("placeholder")).toLowerCase() === words,
  );
  if (words && byPlaceholder.length) return byPlaceholder.map((control) => [control.element, 0]);
  const containing = textContaining(words).filter((element) => !role || closest(element, (up) => roleOf(up) === role));
  const exact = containing.filter(
    (element) => tidy((element as HTMLElement).innerText ?? element.textContent).toLowerCase() === words,
  );
  if (exact.length === 0 && allowsSubstring) refuseNativeOption(controls, words);
  if (exact.length || !allowsSubstring) return withinControls(exact).map((element) => [element, 1]);
  const bySubstring = controls.filter((control) => control.name.toLowerCase().includes(words));
  return bySubstring.length
    ? bySubstring.map((control) => [control.element, 2])
    : withinControls(containing).map((element) => [element, 3]);
}

/** A native select's popup is outside the page and cannot be clicked. A partial match elsewhere would be wrong. */
function refuseNativeOption(controls: Control[], words: string): void {
  const hasOption = (element: Element): boolean =>
    element instanceof HTMLSelectElement &&
    [...element.options].some((option) => optionLabel(option).toLowerCase() === words);
  const select = controls.find(({ element }) => hasOption(element));
  if (!select) return;
  const message = `That is an option of ${label(select.element)}, which cannot be clicked.`;
  throw new PageError("not_actionable", message, { advice: "chooseOption" });
}

/** Text inside a button or a link stands for that control. */
function withinControls(elements: Element[]): Element[] {
  const isControl = (element: Element): boolean => isNamedByContent(controlRole(element) ?? "");
  return [...new Set(elements.map((element) => closest(element, isControl) ?? element))];
}

/** The innermost visible elements whose text holds `words`. */
function textContaining(words: string): Element[] {
  const found: Element[] = [];
  const roots: Element[] = words && document.body ? [document.body] : [];
  const visit = (element: Element, depth: number): string => {
    if (depth > MAX_DEPTH) {
      roots.push(element);
      return "";
    }
    if (!isRendered(element)) return "";
    const before = found.length;
    let text = "";
    forEachChild(element, (child) => {
      text += isText(child) ? child.data : isElement(child) ? visit(child, depth + 1) : "";
    });
    if (found.length > before) return "";
    text = text.replace(/\s+/g, " ");
    if (text.toLowerCase().includes(words) && isVisible(element))
      found.push(element instanceof HTMLSlotElement ? (element.parentElement ?? element) : element);
    // Only the two ends of this text can be part of a match in an ancestor.
    return text.length > 4 * words.length
      ? `${text.slice(0, 2 * words.length)}\0${text.slice(-2 * words.length)}`
      : text;
  };
  for (const root of roots) visit(root, 0);
  return found;
}

/** The frame that the first match of `selector` shows. */
export function frameBySelector(selector: string): string | undefined {
  return select(selector)
    .map((element) => frameIds.get(element))
    .find(Boolean);
}
