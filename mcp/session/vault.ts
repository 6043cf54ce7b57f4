import type { SiteSecret } from "../../lib/actions/fill-secret.ts";
import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure, ignore } from "../../lib/base/failure.ts";
import { inFrame } from "../../lib/snapshot/read.ts";
import type { Tab } from "../../lib/tab/tab.ts";
import { fitsUrl, readableEntries, readSecret, secretNamed } from "../../profiles/vault/vault.ts";
import type { Session } from "./session.ts";

/** The vault as one session uses it. */
export class SessionVault {
  /** The secret that was read last, so that a recording can name it. */
  latest: { name: string; value: string } | undefined;
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  secret(name: string, deadline: Deadline): SiteSecret {
    const { client, secrets } = this.#session;
    const { home } = client.settings;
    const entry = secretNamed(home, name);
    return {
      name,
      checkOrigin(origin) {
        if (fitsUrl(entry, origin)) return;
        const here = origin === "null" ? "a frame without an origin" : origin;
        const message = `The secret "${name}" is only for ${entry.site} over HTTPS or on loopback, and this is ${here}.`;
        throw new Failure(
          "policy_denied",
          message,
          "Nothing was entered. If the site is right, ask the user to add a secret for it.",
        );
      },
      read: async () => {
        const value = await readSecret(
          entry,
          { home, desktop: client.desktop, variables: client.vaultVariables ?? {} },
          deadline,
        );
        deadline.waitingFor = "";
        secrets.learnTyped(value);
        this.latest = { name, value };
        return value;
      },
    };
  }

  /** The names of the secrets that fit a field of the page. */
  async namesFor(tab: Tab, deadline: Deadline): Promise<string[] | undefined> {
    const entries = readableEntries(this.#session.client.settings.home);
    const frames = tab.frames.all.filter(({ url }) => entries.some((entry) => fitsUrl(entry, url)));
    const origins = await Promise.all(
      frames.map((frame) =>
        inFrame(tab, frame, deadline, (world) => world.call(deadline, "originOfSecretField", null)).catch(ignore),
      ),
    );
    const fitting = entries.filter((entry) => origins.some((origin) => origin && fitsUrl(entry, origin)));
    return fitting.length ? fitting.map(({ name }) => name) : undefined;
  }
}
