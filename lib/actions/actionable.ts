import { Failure, ignore, isFailure } from "../base/failure.ts";
import type { Advice } from "../base/failure-codes.ts";
import { debug } from "../base/log.ts";
import type { Aim, AimOptions, Need, Obstacle, Point } from "../page-api/types.ts";
import { describeElement, locate, mayRetry } from "../snapshot/locate.ts";
import { refuseUnlessWeb } from "../snapshot/read.ts";
import type { Target } from "../snapshot/target.ts";
import { notFound } from "../snapshot/target.ts";
import type { Frame } from "../tab/frame.ts";
import type { ElementInfo } from "../tab/refs.ts";
import type { Tab } from "../tab/tab.ts";
import type { PageElement } from "../tab/world.ts";
import type { Action } from "./action.ts";
import { outcomeUnknown } from "./action.ts";

/** A pulsing button never stands still. After this long it is pressed as it moves, and the press is checked. */
const STABLE_TIMEOUT_MS = 1000;

const SEE_PAGE = { advice: "seePage" } as const;
const UNCOVER = { advice: "uncover" } as const;
/** For each obstacle, the end of a sentence about the element, and what to do about it. */
const OBSTACLES: Record<Obstacle["code"], [words: string, next?: string | Advice]> = {
  hidden: ["is hidden", "Open or hover over what reveals it first."],
  disabled: ["is disabled"],
  readOnly: ["is read-only"],
  inert: ["is inert"],
  noSize: ["has no size"],
  moving: ["is still moving"],
  offscreen: ["is outside the viewport, and scrolling does not bring it in"],
  frameOffscreen: ["is in a frame that is out of view"],
  noPointerEvents: ["takes no pointer events"],
  clipped: ["is clipped by"],
  covered: ["is covered by", UNCOVER],
  missed: ["is covered or moved when the pointer arrives", UNCOVER],
  displaced: ["moves away while it is pressed"],
  unfocusable: ["does not take the focus"],
  focusHeld: ["does not take the focus, which stays on"],
};

/** An attempt's way to ask for another round. */
export class NotYet {
  readonly obstacle: Obstacle;

  constructor(obstacle: Obstacle) {
    this.obstacle = obstacle;
  }
}

export interface ReadyElement extends PageElement {
  /** Where the pointer reaches it, in the tab's viewport. */
  point: Point;
  /** As it was before the action. */
  info: ElementInfo;
}

export interface ActionabilityOptions extends Omit<AimOptions, "rescroll"> {
  /** The element to act on for the one that was named, such as the field inside a wrapper. */
  retarget?(element: PageElement): Promise<PageElement & { need?: Need }>;
  /** Typing needs no aim, so a field may be moving. */
  mayMove?: boolean;
}

/**
 * The one retry loop. It finds the element, scrolls to it, waits until it is enabled, still and uncovered, and runs
 * `attempt`. When time runs out, the last obstacle is the error.
 */
export async function whenActionable<T>(
  action: Action,
  target: Target,
  options: ActionabilityOptions,
  attempt: (ready: ReadyElement) => Promise<T | NotYet>,
): Promise<T> {
  const { tab, deadline } = action;
  let movingSince: number | undefined;
  let rescroll: number | undefined;
  let failure: Failure | undefined;
  const aimAt = (element: PageElement, need: Need): Promise<[Aim, ElementInfo]> =>
    Promise.all([
      element.world.call(deadline, "aim", element.id, { need, offset: options.offset, rescroll }),
      describeElement(tab, element, deadline),
    ]);
  const tryOnce = async (named: PageElement): Promise<T | Failure> => {
    // The named element is nearly always the one to act on, so aiming starts before that is confirmed.
    const firstAim = aimAt(named, options.need);
    const [retargeted] = await Promise.all([options.retarget?.(named), firstAim.catch(ignore)]);
    const { world, id, need = options.need } = retargeted ?? { ...named, need: undefined };
    const isSame = world === named.world && id === named.id && need === options.need;
    const [aim, info] = await (isSame ? firstAim : aimAt({ world, id }, need));
    const blocked = (obstacle: Obstacle): Failure => notActionable(tab, info, obstacle);
    if ("obstacle" in aim) return blocked(aim.obstacle);
    if (aim.moving && !options.mayMove) {
      movingSince ??= performance.now();
      if (performance.now() - movingSince < STABLE_TIMEOUT_MS) return blocked({ code: "moving" });
    }
    const point = await throughFrames(action, world.frame, aim);
    if (point instanceof NotYet) rescroll = (rescroll ?? -1) + 1;
    const result = point instanceof NotYet ? point : await attempt({ world, id, point, info });
    return result instanceof NotYet ? blocked(result.obstacle) : result;
  };
  for (let round = 0; ; round++) {
    const sentBefore = action.inputsSent;
    try {
      refuseUnlessWeb(tab);
      const named = await locate(tab, target, deadline);
      const result = named ? await tryOnce(named) : notFound(target);
      if (!(result instanceof Failure)) return result;
      failure = result;
    } catch (error) {
      if (action.inputsSent > sentBefore) throw isFailure(error, "stale_ref") ? outcomeUnknown(error) : error;
      if (isFailure(error, "timeout") && failure) throw failure;
      // What a selector or a name found may be replaced a moment later, but a ref means that one element.
      if (!isFailure(error, "stale_ref") || target.ref) throw error;
      failure = error;
    }
    debug(() => `${tab.id} waits for its element: ${failure?.cause ?? failure?.code}`);
    if (!(await mayRetry(deadline, round))) throw failure;
  }
}

function notActionable(tab: Tab, element: ElementInfo, { code, by }: Obstacle): Failure {
  const [words, next = SEE_PAGE] = OBSTACLES[code];
  return new Failure("not_actionable", `${element} ${words}${by ? ` ${tab.refs.describe(by)}` : ""}.`, next, {
    cause: code,
  });
}

/** A point of a frame as a point of the tab's viewport, if no parent frame has something in the way. */
async function throughFrames(
  { tab, deadline }: Action,
  inner: Frame,
  aim: { point: Point; scrolled: boolean },
): Promise<Point | NotYet> {
  if (!inner.parent) return aim.point;
  // Chrome routes input between processes by the last frame that it drew.
  if (aim.scrolled && inner.isOutOfProcess) await (await tab.mainWorld(deadline)).call(deadline, "nextFrame");
  const point = (await tab.projectionOf(inner, deadline)).toTab(aim.point);
  for (let frame = inner; frame.parent; frame = frame.parent) {
    const [parent, projection] = await Promise.all([
      tab.worldOf(frame.parent, deadline),
      tab.projectionOf(frame.parent, deadline),
    ]);
    const obstacle = await parent.call(deadline, "frameObstacle", frame.id, projection.fromTab(point));
    if (obstacle) return new NotYet(obstacle);
  }
  return point;
}
