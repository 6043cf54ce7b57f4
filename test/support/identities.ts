import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { identityNamed } from "../../profiles/identity/identity.ts";
import { launchIdentity } from "../../profiles/launch/launch.ts";
import { atEnd } from "./scratch.ts";

/** What the functions in profiles/ need, for the user with this environment. */
export function surroundings(env) {
  const deadline = new Deadline(120_000);
  atEnd(() => deadline[Symbol.dispose]());
  return { settings: resolveSettings({}, env), desktop: currentDesktop(env), deadline };
}

/** Starts an identity's browser without a daemon. */
export async function startIdentity(env, name) {
  const { settings, desktop, deadline } = surroundings(env);
  const identity = identityNamed(name, settings, desktop);
  const chrome = await launchIdentity(identity, settings, desktop, deadline);
  atEnd(async () => chrome.connection.root.isClosed || (await chrome.close()));
  const cookies = async () => (await chrome.connection.root.send("Storage.getCookies", {})).cookies;
  return { ...chrome, identity, cookies };
}

/** The data of the failure that `work` ends in. */
export async function failureOf(work) {
  try {
    await work();
  } catch (error) {
    if (!error.toData) throw error;
    return error.toData();
  }
  throw new Error(`Did not fail: ${work}`);
}
