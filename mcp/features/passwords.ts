import type { ChromiumTab } from "../../lib/chromium/tab.ts";
import { maskPasswordsInAddresses } from "../../lib/secrets/redact.ts";
import type { Session } from "../session/session.ts";

const MAX_CLOSED_PASSWORDS = 100;

/** What has been typed in a password field in any of a session's tabs. A tab's URLs outlive it, so closed tabs count. */
export class SessionPasswords {
  ofClosedTabs: string[] = [];
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  /** A form without a method puts its password in a URL, under any name. */
  maskInUrls<Data>(data: Data): Data {
    const passwords = [...this.#session.tabs.all.flatMap((tab) => tab.passwords.all), ...this.ofClosedTabs];
    const inText = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? maskPasswordsInAddresses(value, passwords) : value;
    return passwords.length ? JSON.parse(JSON.stringify(data, inText)) : data;
  }
}

export class KeepPasswords {
  constructor(tab: ChromiumTab, session: Session) {
    const kept = session.feature(SessionPasswords);
    tab.on("close", () => {
      kept.ofClosedTabs = [...kept.ofClosedTabs, ...tab.passwords.all].slice(-MAX_CLOSED_PASSWORDS);
    });
  }
}
