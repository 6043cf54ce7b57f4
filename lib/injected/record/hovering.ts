import { type HoverMap, mapHovers } from "../dom/hover-rules.ts";
import { tidy } from "../dom/text.ts";
import { listen, onStop, page, record } from "./channel.ts";
import { controlAt, locatorFor } from "./locators.ts";

/** A hover is recorded only once something that it revealed is pressed. */

const REVEAL_MS = 600;
const MAX_TRAIL = 50;

/** What the pointer has moved over since the last press, oldest first. */
let trail: Element[] = [];
let movedAt = 0;
let revealedBy = new WeakMap<Node, Element>();

export function passedElements(): readonly Element[] {
  return trail;
}

function onMove({ clientX, clientY }: MouseEvent): void {
  const hit = page.elementAt(clientX, clientY);
  movedAt = performance.now();
  if (hit && hit !== trail.at(-1)) trail = [...trail.slice(1 - MAX_TRAIL), hit];
}

function onMutations(records: MutationRecord[]): void {
  const hovered = trail.at(-1);
  if (!hovered || performance.now() - movedAt > REVEAL_MS) return;
  const opensMenu = hovered.closest("[aria-haspopup], [aria-expanded]") !== null;
  const around = [hovered, hovered.parentElement].filter((element) => element && !element.matches("html, body, main"));
  for (const { type, target, addedNodes } of records) {
    for (const node of type === "childList" ? addedNodes : [target]) {
      const isNear = around.includes(node as Element) || around.includes(node.parentElement);
      if ((isNear || (opensMenu && !node.contains(hovered))) && !revealedBy.has(node)) revealedBy.set(node, hovered);
    }
  }
}

/** The elements that were hovered to reveal `pressed` and its ancestors, outermost first. */
function openers(pressed: Element): Element[] {
  const styled: HoverMap = { triggers: new Set(), revealed: new Set() };
  mapHovers(pressed.getRootNode() as Document | ShadowRoot, styled);
  const found: Element[] = [];
  for (let layer: Element | null = pressed; layer; layer = layer.parentElement) {
    const isBeside = (passed: Element): boolean => !layer?.contains(passed) && isCloseTo(passed, layer as Element);
    const opener = styled.revealed.has(layer) ? trail.findLast(isBeside) : revealedBy.get(layer);
    if (opener?.isConnected && !pressed.contains(opener)) found.unshift(opener);
  }
  return [...new Set(found)];
}

function isCloseTo(passed: Element, layer: Element): boolean {
  return (layer.parentElement?.closest("tr, li") ?? layer.parentElement)?.contains(passed) ?? false;
}

/** Finds the hovers that revealed `pressed`, before the press changes the page. The result records them. */
export function hoversBefore(pressed: Element): () => void {
  const hovers = openers(pressed).flatMap((opener) => {
    const around = opener.contains(pressed) ? (opener.closest("tr, li") ?? opener) : opener;
    // Before the hover, the text of a menu's container is only its title.
    const title = around.contains(pressed) && firstText(around);
    const named = title ? { place: { name: title } } : locatorFor(controlAt(opener));
    return "byPosition" in named ? [] : named;
  });
  forgetHovers();
  return () => {
    for (const on of hovers) record({ type: "hover", on });
  };
}

function firstText(element: Element): string {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) if (tidy(texts.currentNode.nodeValue)) return tidy(texts.currentNode.nodeValue);
  return "";
}

export function recordHovering(): void {
  // `pointerover` and `dragenter` fire before the move event, and the page may react to them at once.
  for (const type of ["pointerover", "pointermove", "dragover", "dragenter"] as const) listen(type, onMove);
  const observer = new MutationObserver(onMutations);
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ["class", "style", "hidden"] });
  onStop(() => observer.disconnect());
}

/** Call after a press or a key, since what appears next is not caused by a hover. */
export function forgetHovers(): void {
  trail = [];
  revealedBy = new WeakMap();
}
