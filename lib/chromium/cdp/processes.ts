import { ignore } from "../../base/failure.ts";
import type { CdpSession } from "./session.ts";

/** Something that a tab applies to each process that draws it, now and later. */
export type ProcessSetup = (cdp: CdpSession, isMain: boolean) => Promise<unknown> | undefined;

/** A tab's CDP sessions: the main frame's, and one for each iframe that another process draws. */
export class TabProcesses {
  readonly main: CdpSession;
  readonly #all = new Set<CdpSession>();
  readonly #setups = new Map<string, ProcessSetup>();

  constructor(main: CdpSession) {
    this.main = main;
  }

  /** Applies every setup to a new process. */
  add(cdp: CdpSession): Promise<unknown> {
    this.#all.add(cdp);
    void cdp.closed.then(() => this.#all.delete(cdp));
    return Promise.all([...this.#setups.values()].map((setup) => setup(cdp, cdp === this.main)));
  }

  /** Applies `setup` from now on, in place of any earlier one of that name. */
  addSetup(name: string, setup: ProcessSetup): Promise<void> {
    this.#setups.set(name, setup);
    return this.apply(setup);
  }

  /** Stops applying a setup to new processes, and runs `undo` in the present ones. */
  removeSetup(name: string, undo: ProcessSetup): Promise<void> {
    this.#setups.delete(name);
    return this.apply(undo);
  }

  /** Only the main process is waited for, as an iframe's may hang or end at any time. */
  async apply(setup: ProcessSetup): Promise<void> {
    for (const cdp of this.#all) if (cdp !== this.main) setup(cdp, false)?.catch(ignore);
    if (this.#all.has(this.main)) await setup(this.main, true);
  }
}
