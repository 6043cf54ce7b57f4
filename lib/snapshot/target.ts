import { Failure } from "../base/failure.ts";
import type { Criteria, Point } from "../page-api/types.ts";

/** The ways to name an element. `x` and `y` are fractions of the viewport. */
export interface Target extends Criteria, Partial<Point> {
  ref?: string;
  nth?: number;
  frameSelector?: string;
}

export function namesElement({ ref, selector, name, role, text, x, y }: Target): boolean {
  return [ref, selector, name, role, text, x, y].some((value) => value !== undefined);
}

/** What a reading is confined to: an element, a frame, or nothing. */
export function scopeTarget(target: Target): Target | undefined {
  if (!namesElement(target) && target.frameSelector !== undefined) return { ...target, selector: ":root" };
  return optionalTarget(target);
}

/** The target of a tool that also works without one. What narrows an element must not be dropped for want of one. */
export function optionalTarget(target: Target): Target | undefined {
  if (namesElement(target)) return target;
  const stray = (["row", "nth", "frameSelector"] as const).find((name) => target[name]);
  if (!stray) return undefined;
  throw new Failure(
    "invalid_argument",
    `${stray} narrows an element, and none is named.`,
    "Pass a selector or a name too.",
  );
}

export function describeTarget({ ref, selector, name, role, text, row, nth }: Target): string {
  const parts = Object.entries({ selector, role, name, text, row, nth }).filter(([, value]) => value !== undefined);
  return ref ?? parts.map(([key, value]) => `${key} ${JSON.stringify(value)}`).join(", ");
}

export function notFound(target: Target): Failure {
  const what = target.x === undefined ? `matches ${describeTarget(target)}` : "is at that point";
  return new Failure("not_found", `No element ${what}.`, { advice: "findFirst" });
}
