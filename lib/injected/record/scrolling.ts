import type { Named } from "../../page-api/recorder.ts";
import { listen, onStop, page, record } from "./channel.ts";
import { locatorFor } from "./locators.ts";

/** Records the user's scrolls. Those that the page makes itself will happen again in a replay. */

/** Momentum keeps a wheel scroll going for a while, unless a press or a key ends it. */
const MOMENTUM_MS = 2000;

let expectedUntil = 0;

export function isOnScrollbar({ clientX, clientY }: MouseEvent, hit: Element): boolean {
  const root = document.documentElement;
  if (hit === root) return clientX >= root.clientWidth || (clientY >= root.clientHeight && clientY > innerHeight - 30);
  if (!/auto|scroll/.test(getComputedStyle(hit).overflow)) return false;
  const { left, top } = hit.getBoundingClientRect();
  return clientX - left - hit.clientLeft >= hit.clientWidth || clientY - top - hit.clientTop >= hit.clientHeight;
}

export function expectScroll(forMs: number = MOMENTUM_MS): void {
  expectedUntil = performance.now() + forMs;
}

export function recordScrolling(): void {
  const positions = new WeakMap<Element, [number, number]>();
  for (const element of document.querySelectorAll("*"))
    if (element.scrollTop || element.scrollLeft) positions.set(element, [element.scrollLeft, element.scrollTop]);
  let last: { region: Element; on: Named | undefined; key: string } | undefined;

  listen("wheel", () => expectScroll());
  listen("touchmove", () => expectScroll());
  listen("keydown", () => expectScroll(0));
  listen("scroll", ({ target }) => {
    const region = target instanceof Element ? target : (document.scrollingElement as Element);
    const [left, top] = positions.get(region) ?? [0, 0];
    positions.set(region, [region.scrollLeft, region.scrollTop]);
    if (performance.now() >= expectedUntil) return;
    if (last?.region !== region) {
      const on = target === document ? undefined : locatorFor(region);
      last = { region, on, key: String(Math.random()) };
    }
    const args = { deltaX: region.scrollLeft - left, deltaY: region.scrollTop - top };
    record({ type: "scroll", on: last.on, key: last.key, args });
  });
  page.recorderHooks.scrolling = (running) => expectScroll(running ? Infinity : 0);
  onStop(() => {
    page.recorderHooks.scrolling = undefined;
  });
}
