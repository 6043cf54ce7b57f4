import { afterEach } from "bun:test";
import { sharedUser } from "../support/lattices.ts";
import { watchedSession } from "./watch.ts";

/** Returns a function that starts a session, which knows no secret yet and ends with its test. */
export function useSessions(user = sharedUser()) {
  const sessions = [];
  afterEach(() => Promise.all(sessions.splice(0).map((session) => session.close())));
  return async (env = {}) => {
    const session = await watchedSession(user, { env });
    sessions.push(session);
    const read = async (expression) => (await session.call("eval", { expression, mode: "readonly" })).value;
    return { ...session, read };
  };
}
