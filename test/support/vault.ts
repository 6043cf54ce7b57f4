import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { readSecret, secretNamed, vaultVariables } from "../../profiles/vault/vault.ts";
import { startBus, startKeyring } from "./desktop.ts";
import { newUser } from "./lattices.ts";
import { stateFolder } from "./processes.ts";

/** A user with a session bus and an unlocked gnome-keyring. */
export async function userWithKeyring(command = undefined) {
  const user = newUser({}, command);
  user.env.DBUS_SESSION_BUS_ADDRESS = await startBus(user.env);
  return { ...user, keyring: await startKeyring(user.env) };
}

export function addSecret(user, name, flags = [], options = {}) {
  return user.cli(["secret", "add", name, "--site", "shop.test", "--json", ...flags], options);
}

/** Reads a secret as the daemon does for a client that has this user's environment. */
export async function secretOf(user, name, { env = {}, ms = 30_000, signal = undefined } = {}) {
  const clientEnv = { ...user.env, ...env };
  const home = stateFolder({ env: clientEnv });
  using deadline = new Deadline(ms, signal);
  const context = { home, desktop: currentDesktop(clientEnv), variables: vaultVariables(home, clientEnv) };
  return await readSecret(secretNamed(home, name), context, deadline);
}
