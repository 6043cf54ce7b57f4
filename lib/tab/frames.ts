import type { LoadPhase } from "./frame.ts";
import { Frame } from "./frame.ts";
import type { Refs } from "./refs.ts";
import type { World } from "./world.ts";

/** A tab's frames, and our world in each. Its engine keeps it up to date. */
export class FrameTree {
  readonly main: Frame;
  readonly #frames = new Map<string, Frame>();
  readonly #worlds = new Map<Frame, World>();
  readonly #refs: Refs;
  readonly #onPhase: (frame: Frame) => void;

  constructor(mainId: string, refs: Refs, onPhase: (frame: Frame) => void) {
    this.#refs = refs;
    this.#onPhase = onPhase;
    this.main = this.ensure(mainId);
  }

  get all(): Frame[] {
    return [...this.#frames.values()];
  }

  get worlds(): World[] {
    return [...this.#worlds.values()];
  }

  get(id: string | undefined): Frame | undefined {
    return this.#frames.get(id ?? "");
  }

  childrenOf(frame: Frame): Frame[] {
    return this.all.filter(({ parent }) => parent === frame);
  }

  worldIn(frame: Frame | undefined): World | undefined {
    return frame && this.#worlds.get(frame);
  }

  ensure(id: string, parentId?: string): Frame {
    const frame = this.#frames.get(id) ?? new Frame(id);
    this.#frames.set(id, frame);
    if (parentId) frame.parent = this.ensure(parentId);
    return frame;
  }

  remove(frame: Frame | undefined): void {
    if (!frame) return;
    this.setWorld(frame, undefined);
    this.setPhase(frame.id, "idle");
    this.#frames.delete(frame.id);
    for (const child of this.childrenOf(frame)) this.remove(child);
  }

  /** With `from`, only a frame in one of those phases moves on. */
  setPhase(frameId: string, phase: LoadPhase, from?: LoadPhase[]): void {
    const frame = this.#frames.get(frameId);
    if (!frame || (from && !from.includes(frame.phase))) return;
    frame.phase = phase;
    frame.phaseSince = performance.now();
    this.#onPhase(frame);
  }

  setWorld(frame: Frame, world: World | undefined): void {
    const old = this.#worlds.get(frame);
    if (old) this.#refs.dropWorld(old);
    this.#worlds.delete(frame);
    if (!world) return;
    this.#worlds.set(frame, world);
    this.#refs.addWorld(world);
  }
}
