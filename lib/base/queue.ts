import type { Deadline } from "./deadline.ts";

/** Runs calls one after another. A call that has run out of time holds up nothing. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(deadline: Deadline, work: () => Promise<T>): Promise<T> {
    const earlier = this.#last;
    const turn = deadline.race(earlier).then(work);
    this.#last = Promise.allSettled([earlier, deadline.race(turn)]).then(() => {});
    return turn;
  }
}
