import { PASSWORD_BINDING } from "../../page-api/types.ts";
import { isDistinctive, maskSecrets, spellingsOf } from "../../secrets/redact.ts";
import type { CdpSession } from "../cdp/session.ts";
import { WORLD_NAME } from "./context.ts";

const MAX_PASSWORDS = 100;
const MAX_PASSWORD_CHARS = 10_000;

/** What a tab's password fields have held, kept in memory so that it is masked after its page has gone. */
export class TypedPasswords {
  #all: string[] = [];

  get all(): readonly string[] {
    return this.#all;
  }

  /** For a dialog, a title or a path, which may repeat one. */
  maskIn(text: string): string {
    return maskSecrets(text, this.all.filter(isDistinctive).flatMap(spellingsOf));
  }

  follow(cdp: CdpSession): Promise<unknown> {
    cdp.on("Runtime.bindingCalled", ({ name, payload }) => {
      if (name !== PASSWORD_BINDING || payload.length > MAX_PASSWORD_CHARS) return;
      // Each key reports the value so far, and its beginning alone may be an ordinary word.
      const others = this.#all.filter((known) => known !== payload);
      if (others.at(-1) === payload.slice(0, -1)) others.pop();
      this.#all = [...others, payload].slice(-MAX_PASSWORDS);
    });
    return cdp.send("Runtime.addBinding", { name: PASSWORD_BINDING, executionContextName: WORLD_NAME });
  }
}
