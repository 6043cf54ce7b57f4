import { Failure } from "../../lib/base/failure.ts";
import { maskPasswordsInAddresses } from "../../lib/secrets/redact.ts";
import type { Reply } from "../definition/define-tool.ts";
import type { Session } from "../session/session.ts";
import type { TabHook } from "./tab-hooks.ts";

const MAX_CLOSED_PASSWORDS = 100;

/** A tab's addresses outlive it, in its popups, its downloads and the reply that says it closed. */
class ClosedTabs {
  passwords: string[] = [];
}

export const rememberPasswords: TabHook = (session, tab) => {
  void tab.session.closed.then(() => {
    const closed = session.state(ClosedTabs);
    closed.passwords = [...closed.passwords, ...tab.passwords.all].slice(-MAX_CLOSED_PASSWORDS);
  });
};

/** What has been typed in a password field in any of the session's tabs. */
export function passwordsOf(session: Session): string[] {
  return [...session.tabs.all.flatMap((tab) => tab.passwords.all), ...session.state(ClosedTabs).passwords];
}

/** A form without a method puts its password in an address, under any name, and most replies can hold an address. */
export async function withoutPasswords(session: Session, outcome: Promise<Reply>): Promise<Reply> {
  const mask = <Data>(data: Data): Data => {
    const passwords = passwordsOf(session);
    if (passwords.length === 0) return data;
    const inText = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? maskPasswordsInAddresses(value, passwords) : value;
    return JSON.parse(JSON.stringify(data, inText));
  };
  try {
    return mask(await outcome);
  } catch (error) {
    if (error instanceof Failure) {
      error.message = mask(error.message);
      Object.assign(error.details, mask(error.details));
    }
    throw error;
  }
}
