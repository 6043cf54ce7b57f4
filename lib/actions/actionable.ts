import type { Deadline } from "../base/deadline.ts";
import { Failure, ignore, isFailure } from "../base/failure.ts";
import { projectionOf } from "../chromium/driver/geometry.ts";
import type { AimOptions } from "../injected/act/aim.ts";
import type { Aim, Need, Point } from "../page-api/types.ts";
import { labelOf, locate, mayRetry, notFound, type Target } from "../snapshot/locate.ts";
import { refuseUnlessWeb } from "../snapshot/read.ts";
import type { PageElement } from "../tab/refs.ts";
import type { Tab } from "../tab/tab.ts";
import { outcomeUnknown } from "./action.ts";

/** A pulsing button never stands still; after this long it is pressed as it moves, and the press is checked. */
const STILLNESS_PATIENCE_MS = 1000;

/** Why an attempt could not be made yet, as the end of a sentence about the element. */
export class NotYet {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

export interface Ready extends PageElement {
  /** Where the pointer reaches it, in the tab's viewport. */
  point: Point;
  /** The element as a reply names it, from before the action. */
  label: string;
}

export interface Demands extends Omit<AimOptions, "rescroll"> {
  /** The element to act on for the one that was named, such as the field inside a wrapper. */
  refine?(element: PageElement): Promise<PageElement & Partial<Demands>>;
  /** Typing needs no aim, so a field may be moving. */
  mayMove?: boolean;
}

/**
 * The one retry loop: finds the element, scrolls to it, waits until it is enabled, still and uncovered, and runs
 * `attempt`, which may itself ask for another round. When time runs out, the last reason is the error.
 */
export async function whenActionable<T>(
  tab: Tab,
  target: Target,
  demands: Demands,
  deadline: Deadline,
  attempt: (ready: Ready) => Promise<T | NotYet>,
): Promise<T> {
  let movingSince: number | undefined;
  let rescroll: number | undefined;
  let failure: Failure | undefined;
  const look = (element: PageElement, need: Need): Promise<[Aim, string]> =>
    Promise.all([
      element.world.call(deadline, "aim", element.id, { need, offset: demands.offset, rescroll }),
      labelOf(element, deadline),
    ]);
  const tryOnce = async (named: PageElement): Promise<T | NotYet> => {
    // What is named is nearly always what is meant, so the aim does not wait to hear that.
    const first = look(named, demands.need);
    const [refined] = await Promise.all([demands.refine?.(named), first.catch(ignore)]);
    const element: PageElement & Partial<Demands> = refined ?? named;
    const { world, id, need = demands.need } = element;
    const [aim, label] = await (world === named.world && id === named.id && need === demands.need
      ? first
      : look(element, need));
    const notYet = (reason: string): NotYet => new NotYet(`${label} ${tab.refs.present(reason)}`);
    if ("reason" in aim) return notYet(aim.reason);
    if (aim.moving && !demands.mayMove) {
      movingSince ??= performance.now();
      if (performance.now() - movingSince < STILLNESS_PATIENCE_MS) return notYet("is still moving");
    }
    const point = await throughFrames(element, aim.point, aim.scrolled, deadline);
    if (point instanceof NotYet) {
      rescroll = (rescroll ?? -1) + 1;
      return notYet(point.reason);
    }
    const result = await attempt({ world, id, point, label });
    return result instanceof NotYet ? notYet(result.reason) : result;
  };
  for (let round = 0; ; round++) {
    const inputs = tab.action?.inputsSent;
    try {
      refuseUnlessWeb(tab);
      const named = await locate(tab, target, deadline);
      if (named) {
        const result = await tryOnce(named);
        if (!(result instanceof NotYet)) return result;
        failure = notActionable(result.reason);
      } else failure = notFound(target);
    } catch (error) {
      if (inputs !== tab.action?.inputsSent) throw isFailure(error, "stale_ref") ? outcomeUnknown(error) : error;
      if (isFailure(error, "timeout") && failure) throw failure;
      // What a selector or a name found may be replaced a moment later; a ref means that one element.
      if (!isFailure(error, "stale_ref") || target.ref) throw error;
      failure = error;
    }
    if (!(await mayRetry(deadline, round))) throw failure;
  }
}

export function notActionable(reason: string): Failure {
  const next = /is covered/.test(reason)
    ? "Close or answer what covers it first; browser_snapshot shows it."
    : /is hidden/.test(reason)
      ? "Open or hover over what reveals it first."
      : "See with browser_snapshot what the page is waiting for.";
  return new Failure("not_actionable", `${reason}.`, next);
}

/** A point of an element's frame in the tab's viewport, if no parent frame has something in the way. */
async function throughFrames(
  { world }: PageElement,
  local: Point,
  scrolled: boolean,
  deadline: Deadline,
): Promise<Point | NotYet> {
  const { tab } = world;
  if (!world.frame.parent) return local;
  // Chrome routes input between processes by the last frame that it drew.
  if (scrolled && world.session !== tab.session) await (await tab.mainWorld(deadline)).call(deadline, "nextFrame");
  const point = (await projectionOf(tab, world.frame, deadline)).toTab(local);
  for (let frame = world.frame; frame.parent; frame = frame.parent) {
    const [parent, projection] = await Promise.all([
      tab.frames.worldOf(frame.parent, deadline),
      projectionOf(tab, frame.parent, deadline),
    ]);
    const reason = await parent.call(deadline, "frameObstacle", frame.id, projection.fromTab(point));
    if (reason) return new NotYet(reason);
  }
  return point;
}
