import { Failure, isFailure } from "../base/failure.ts";
import { SETTLE_TIMINGS } from "../page-api/timings.ts";
import type { Target } from "../snapshot/target.ts";
import type { Action } from "./action.ts";
import { focus, notForSecrets, whenFieldReady } from "./field.ts";
import type { Filled } from "./fill.ts";

/** A secret of the vault. Its value is fetched only once there is a field that may have it. */
export interface SiteSecret {
  name: string;
  /** Throws unless the secret belongs to this origin. */
  checkOrigin(origin: string): void;
  read(): Promise<string>;
}

export function fillSecret(action: Action, target: Target, secret: SiteSecret): Promise<Filled> {
  const { tab, deadline } = action;
  // A password manager may ask the user each time, so a second attempt does not fetch it again.
  let text: string | undefined;
  return whenFieldReady(action, target, async (ready, kind) => {
    const { world, id, info } = ready;
    const origin = kind === "text" ? await world.call(deadline, "originOfSecretField", id) : undefined;
    if (origin === undefined) throw notForSecrets(String(info));
    secret.checkOrigin(origin);
    const movedOn = (): Failure =>
      new Failure("policy_denied", "The page moved on during the fill, so the secret was not entered.", {
        advice: "snapshotAgain",
      });
    try {
      text ??= await secret.read();
      if (tab.effects.isLeaving(world.frame)) throw movedOn();
      action.actOn(ready);
      const unfocused = await focus(action, ready, "all");
      if (unfocused) return unfocused;
      await world.call(deadline, "settle", SETTLE_TIMINGS.focusTimer);
      if (tab.effects.isLeaving(world.frame)) throw movedOn();
      const expected = text;
      const boxes = await action.input(() => world.send("enterSecret", id, secret.name, expected));
      return { world, id, info, kind, expected, boxes };
    } catch (error) {
      // The usual retry would find a field of the same name on the next page.
      throw isFailure(error, "stale_ref") ? movedOn() : error;
    }
  });
}
