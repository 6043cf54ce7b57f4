import { z } from "zod";
import type { Action } from "../../lib/actions/action.ts";
import type { DragTarget } from "../../lib/actions/drag.ts";
import { drag, dropPoint, Pointer, pointIn, reach } from "../../lib/actions/drag.ts";
import { Failure } from "../../lib/base/failure.ts";
import { findElement } from "../../lib/snapshot/locate.ts";
import { describeTarget, namesElement } from "../../lib/snapshot/target.ts";
import { elementArguments, moreElementArguments, mouseButton, ref, shortText } from "../definition/arguments.ts";
import { definePageTool, type Tool } from "../definition/define-tool.ts";
import { actAndReport } from "../reply/page-report.ts";
import { presentHit } from "../reply/present.ts";

const REFUSED = "The page takes no drop there, so none was made.";

const pixels = z.number().min(0).optional();
const offset = z.number().optional();
const { x: _x, y: _y, ...finer } = moreElementArguments;

const dragElement = definePageTool({
  name: "browser_drag_element",
  toolset: "pointer",
  description: "Drag an element to another or to a point, and return what changed.",
  example: "e4 e9",
  positional: ["ref", "targetRef"],
  waitMs: 5000,
  input: {
    ...elementArguments,
    targetRef: ref.optional(),
    targetSelector: shortText.min(1).optional(),
    targetName: shortText.optional(),
    targetX: pixels.describe("With targetY: CSS pixels in the viewport"),
    targetY: pixels,
  },
  unlisted: {
    ...finer,
    x: pixels.describe("With y: where to press, in CSS pixels"),
    y: pixels,
    offsetX: offset.describe("Where to press, in CSS pixels from the element's left edge"),
    offsetY: offset,
    targetRole: finer.role.describe("Narrows `targetName` to one role"),
    targetRow: finer.row.describe("The same as `row`, for the target"),
    targetNth: finer.nth,
    targetFrameSelector: finer.frameSelector.describe("The target's frame, if not that of frameSelector"),
    targetOffsetX: offset.describe("Where to release, in CSS pixels from the target's left edge"),
    targetOffsetY: offset,
    steps: z.int().min(1).max(100).default(5).describe("Moves on the way"),
  },
  run(context, args) {
    const pressAt = (args.offsetX ?? args.offsetY) === undefined ? undefined : { x: args.offsetX, y: args.offsetY };
    const to: DragTarget = {
      ref: args.targetRef,
      selector: args.targetSelector,
      name: args.targetName,
      role: args.targetRole,
      row: args.targetRow,
      nth: args.targetNth,
      x: args.targetX,
      y: args.targetY,
      frameSelector: args.targetFrameSelector ?? args.frameSelector,
      pierceShadow: args.pierceShadow,
      offset: { x: args.targetOffsetX, y: args.targetOffsetY },
    };
    if (!namesElement(to)) {
      const next = "Pass targetRef, targetSelector, targetName, or targetX and targetY.";
      throw new Failure("invalid_argument", "The drag has no target.", next);
    }
    return actAndReport(context, (action) => drag(action, { ...args, offset: pressAt }, to, args.steps));
  },
  present: ({ from, to, outcome, report }) => ({
    dragged: presentHit(from),
    to: outcome === "interrupted" ? "nowhere: the page interrupted the drag" : presentHit(to),
    refused: outcome === "refused" ? REFUSED : undefined,
    report,
  }),
});

const pointerStep = z.strictObject({
  type: z.enum(["move", "down", "up", "pause"]),
  ...elementArguments,
  ...finer,
  x: pixels.describe("With y: CSS pixels in the viewport"),
  y: pixels,
  button: mouseButton.default("left"),
  durationMs: z.int().min(0).max(60_000).default(0).describe("How long to pause"),
});

type PointerStep = z.output<typeof pointerStep>;

const pointerAction = definePageTool({
  name: "browser_pointer_action",
  toolset: "pointer",
  description: "Move, press, release and pause the mouse, step by step. Start with a move, and end released.",
  example: `'[{"type":"move","x":20,"y":20},{"type":"down"},{"type":"move","x":90,"y":60},{"type":"up"}]'`,
  positional: ["actions"],
  input: { actions: z.array(pointerStep).min(1).max(25) },
  run(context, { actions }) {
    checkGesture(actions, context.deadline.remainingMs);
    return actAndReport(context, async (action) => {
      for (const step of actions) await pointIn(action, step);
      const pointer = new Pointer(action);
      let actionCount = 0;
      try {
        for (const step of actions) {
          if (action.isInterrupted) break;
          await perform(action, pointer, step, actions[actionCount - 1]);
          actionCount++;
        }
      } finally {
        pointer.abandon();
      }
      return { actionCount, refused: pointer.wasRefused };
    });
  },
  present: (output) => ({ ...output, refused: output.refused ? REFUSED : undefined }),
});

/** A gesture that cannot be finished is refused before it is begun. */
function checkGesture(steps: PointerStep[], remainingMs: number): void {
  const refuse = (problem: string, next = "Start with a move, and follow each down with an up."): never => {
    throw new Failure("invalid_argument", `${problem}.`, next);
  };
  const held = new Set<string>();
  let placed = false;
  for (const [index, step] of steps.entries()) {
    const { type, button } = step;
    if (type === "move" && !namesElement(step))
      refuse(`actions.${index} moves nowhere`, "Pass an element, or x and y.");
    placed ||= type !== "pause" && namesElement(step);
    if (type === "move" || type === "pause") continue;
    if (!placed) refuse(`actions.${index} comes before any move`);
    if (held.has(button) === (type === "down")) refuse(`actions.${index}: the ${button} button is already ${type}`);
    if (!held.delete(button)) held.add(button);
  }
  if (held.size) refuse("The gesture ends with a button down");
  if (steps.reduce((sum, { durationMs }) => sum + durationMs, 0) >= remainingMs)
    refuse("The pauses are longer than the call's time", "Pass a larger waitMs.");
}

async function perform(action: Action, pointer: Pointer, step: PointerStep, previous?: PointerStep): Promise<void> {
  if (step.type !== "pause" && namesElement(step)) {
    // An HTML drag begins with one move, and needs another to enter its target.
    if (pointer.isPressed) await pointer.moveTo(await heldPoint(action, step), 2);
    else await pointer.moveTo((await reach(action, step)).point);
  }
  if (step.type === "down") await pointer.press(step.button);
  if (step.type === "up") {
    if (previous?.type !== "down" || namesElement(step)) await pointer.linger();
    await pointer.release(step.button);
  }
  if (step.durationMs) await action.deadline.sleep(step.durationMs);
}

async function heldPoint(action: Action, place: DragTarget): Promise<{ x: number; y: number }> {
  const point =
    (await pointIn(action, place)) ?? (await dropPoint(action, await findElement(action.tab, place, action.deadline)));
  if (point) return point;
  throw new Failure("not_actionable", `${describeTarget(place)} is hidden.`, "Look at the page: a button was down.");
}

export const POINTER_TOOLS: Tool[] = [dragElement, pointerAction];
