import type { Deadline } from "../../../lib/base/deadline.ts";
import type { Desktop } from "../../../lib/base/desktop.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import { extensionId, isBuilt, workerFile } from "../../../profiles/extension/extension.ts";
import { hostStarts, isLoadedByHand, isRegistered, loadingStep } from "../../../profiles/extension/install.ts";
import { needsLoadingByHand } from "../../../profiles/extension/registration.ts";
import { isInLogin, lockHolder } from "../../../profiles/identity/chrome-lock.ts";
import { type Identity, readMetadata } from "../../../profiles/identity/identity.ts";
import { usageFor } from "../../browsers/companion-advice.ts";
import { type CompanionLink, linkOf } from "./link.ts";

/** An extension connects within a second or so of its browser's start. */
const CONNECT_MS = 10_000;
const PING_MS = 2000;

function loginStep({ name }: Identity): string {
  return `Ask the user to run \`lattices browser profile login ${name} --companion\``;
}

/** The link of a browser that may just have started. */
async function awaitLink(identity: Identity, deadline: Deadline): Promise<CompanionLink | undefined> {
  const giveUpAt = performance.now() + Math.min(CONNECT_MS, deadline.remainingMs / 2);
  const isExpected = async (): Promise<boolean> =>
    Boolean(
      readMetadata(identity)?.companion && ((await isInLogin(identity.folder)) || (await lockHolder(identity.folder))),
    );
  for (let attempt = 0; !linkOf(identity) && performance.now() < giveUpAt && (await isExpected()); attempt++)
    await deadline.backOff(attempt);
  return linkOf(identity);
}

/** The link through which an agent may work, or why there is none. */
export async function sharedLink(identity: Identity, isDriven: boolean, deadline: Deadline): Promise<CompanionLink> {
  const { name } = identity;
  if (isDriven)
    throw new Failure("wrong_state", `"${name}" runs under the debugger.`, "Use browser_open and the other tools.");
  const link = await awaitLink(identity, deadline);
  if (link?.shared) return link;
  if (link) {
    const message = `The user has not opened the window of "${name}" to agents.`;
    throw new Failure("policy_denied", message, `${loginStep(identity)}, after closing that window.`);
  }
  const next = (await lockHolder(identity.folder)) ? "See browser_companion_status." : `${loginStep(identity)}.`;
  throw new Failure("wrong_state", `No companion is connected in "${name}".`, next);
}

export type Health = {
  identity: string;
  /** It is installed and, if the browser runs, it answers. */
  ok: boolean;
  installed: boolean;
  companionDistExists: boolean;
  extensionIds: string[];
  /** `ok`: the host is registered and starts. `connected`: the extension has just answered through it. */
  bridge: { ok: boolean; connected: boolean };
  usable: boolean;
  next?: string;
};

export async function healthOf(
  identity: Identity,
  { home, desktop, isDriven }: { home: string; desktop: Desktop; isDriven: boolean },
  deadline: Deadline,
): Promise<Health> {
  const metadata = readMetadata(identity);
  const installed = metadata?.companion === true;
  const built = isBuilt(home);
  const link = await awaitLink(identity, deadline);
  const answer = link && (await deadline.within(PING_MS, link.ask(deadline, "workerFile").catch(ignore)));
  const connected = answer !== undefined;
  const works =
    installed && isRegistered(identity, home, desktop) && (await deadline.race(hostStarts(identity, home, desktop)));
  const running = (await lockHolder(identity.folder)) !== undefined;
  const usable = connected && Boolean(link?.shared);
  const advise = (): string | undefined => {
    if (connected && answer !== workerFile())
      return "The browser and the daemon are of different versions: close the browser and run `lattices stop`.";
    if (usable) return usageFor(identity.name);
    if (installed && !(works && built)) return `Repair it with \`lattices companion install ${identity.name}\`.`;
    if (
      installed &&
      running &&
      !isDriven &&
      !connected &&
      needsLoadingByHand(metadata?.browser?.product, home) &&
      !isLoadedByHand(identity)
    )
      return loadingStep(identity, home);
    return `Only a site that refuses a debugger needs it. ${loginStep(identity)}${running ? ", once this browser is closed" : ""}. Then ${usageFor(identity.name)}`;
  };
  return {
    identity: identity.name,
    ok: works && built && (connected ? answer === workerFile() : !running),
    installed,
    companionDistExists: built,
    extensionIds: installed ? [extensionId()] : [],
    bridge: { ok: works, connected },
    usable,
    next: advise(),
  };
}
