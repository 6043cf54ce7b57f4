import { type HoverMap, mapHovers } from "../dom/hover-rules.ts";
import { tidy } from "../dom/text.ts";
import { listen, onStop, page, record } from "./link.ts";
import { controlAt, nameElement } from "./naming.ts";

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

/** For each hidden layer around `pressed`, from the outside in, what the pointer was over to open it. */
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

/** Returns the function that records the hovers that led to `pressed`, as things stand before the press. */
export function hoversBefore(pressed: Element): () => void {
  const hovers = openers(pressed).flatMap((opener) => {
    const around = opener.contains(pressed) ? (opener.closest("tr, li") ?? opener) : opener;
    // Until it is hovered, the text of a menu's holder is its title alone.
    const title = around.contains(pressed) && firstText(around);
    const named = title ? { place: { name: title } } : nameElement(controlAt(opener));
    return "byPosition" in named ? [] : named;
  });
  trail = [];
  revealedBy = new WeakMap();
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
  // The page hears of an entry before the move that made it.
  listen("pointerover", onMove);
  listen("pointermove", onMove);
  listen("dragover", onMove);
  listen("dragenter", onMove);
  const observer = new MutationObserver(onMutations);
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ["class", "style", "hidden"] });
  onStop(() => observer.disconnect());
}

/** After a press or a key, what appears is their doing. */
export function forgetHovers(): void {
  trail = [];
  revealedBy = new WeakMap();
}
