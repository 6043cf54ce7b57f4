import type { Rect } from "../../page-api/types.ts";

let overlay: HTMLElement | undefined;

/** Draws refs over their controls, for a screenshot. The boxes are in the viewport's coordinates. */
export function drawLabels(labels: { text: string; box: Rect }[]): void {
  clearLabels();
  overlay = document.createElement("div");
  // Styles set through the object model pass any content security policy.
  overlay.style.cssText = "all:initial;position:absolute;left:0;top:0;pointer-events:none";
  overlay.popover = "manual";
  const root = overlay.attachShadow({ mode: "closed" });
  for (const { text, box } of labels) {
    const outline = root.appendChild(document.createElement("div"));
    outline.style.cssText = `position:absolute;box-sizing:border-box;border:1px solid #d6006e;left:${box.x + scrollX}px;top:${box.y + scrollY}px;width:${box.width}px;height:${box.height}px`;
    const tag = outline.appendChild(document.createElement("span"));
    tag.textContent = text;
    tag.style.cssText = `position:absolute;left:-1px;top:${box.y < 12 ? 0 : -12}px;padding:0 2px;background:#d6006e;color:#fff;font:bold 11px/12px sans-serif`;
  }
  document.documentElement.append(overlay);
  // The top layer is above any z-index, and above modal dialogs.
  overlay.showPopover();
}

export function clearLabels(): void {
  overlay?.remove();
  overlay = undefined;
}
