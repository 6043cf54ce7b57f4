import { Deadline, endsWithin } from "../../../lib/base/deadline.ts";
import { Failure, isFailure } from "../../../lib/base/failure.ts";
import { debug } from "../../../lib/base/log.ts";
import type { Response } from "../../../lib/page-api/companion.ts";
import { openableUrl } from "../../../lib/policy/urls.ts";
import { maskData } from "../../../lib/secrets/mask.ts";
import type { Delivery, Receipt } from "../../../profiles/cookies/import/deliver.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import { requireDisplay } from "../../../profiles/launch/login.ts";
import { identitySource } from "../../browsers/browser-pool.ts";
import { seedIdentity } from "../../browsers/seed.ts";
import type { Arguments, Caller } from "../../definition/define-tool.ts";
import { budgetOf } from "../../dispatch/budget.ts";
import { callTool } from "../../dispatch/call.ts";
import { links } from "../../features/companion/link.ts";
import type { Attachment, Reply } from "../../reply/present.ts";
import { heading } from "../../reply/urls.ts";
import type { ClientContext } from "../../session/client.ts";
import type { Daemon } from "./daemon.ts";

export interface OperationContext {
  daemon: Daemon;
  client: ClientContext;
  /** Its signal aborts when the request is cancelled or the client disconnects. */
  caller: Caller;
}

export interface DaemonStatus {
  pid: number;
  build: string;
  browsers: { identity: string; folder?: string; pid?: number; headless: boolean; port?: number; heldBy: string[] }[];
  sessions: { session: string; identity: string; tabs: number }[];
}

export interface SessionTabList {
  session: string;
  identity: string;
  tabs: { tab: string; url: string; title?: string }[];
}

const TITLES_TIMEOUT_MS = 1000;
/** How long a reply may wait, within its budget, for its cookies to reach the disk. */
const COOKIE_SAVE_TIMEOUT_MS = 2000;

/** What clients can ask of the daemon. Agents can reach only `call`; the rest are for terminal commands. */
export const OPERATIONS = {
  async call(
    { daemon, client, caller }: OperationContext,
    { tool, args }: { tool: string; args: Arguments },
  ): Promise<{ reply: Reply; attachments: Attachment[] }> {
    const session = daemon.session(client);
    debug(() => `${session.description} calls ${tool}`);
    const toolsetCount = session.toolsets.size;
    try {
      const { reply, attachments } = await callTool(session, tool, args, caller);
      return { reply: { tabs_gone: session.tabs.takeUnreportedTabLoss(), ...reply }, attachments };
    } catch (error) {
      if (isFailure(error, "browser_gone", "tab_gone", "outcome_unknown")) session.tabs.takeUnreportedTabLoss();
      throw error;
    } finally {
      if (session.toolsets.size !== toolsetCount)
        daemon.emit("toolsetsChanged", client.session.id, [...session.toolsets]);
      const saving = Promise.all(daemon.pool.heldBy(session).map((held) => held.saveCookies()));
      const remainingMs = (caller.madeAt ?? 0) + (await budgetOf({ tool, args })) - Date.now();
      await endsWithin(Math.min(COOKIE_SAVE_TIMEOUT_MS, Math.max(0, remainingMs)), saving);
    }
  },

  async companionResponse(_context: OperationContext, sent: { folder: string; response: Response }): Promise<null> {
    links.get(sent.folder)?.receive(sent.response);
    return null;
  },

  async status({ daemon }: OperationContext, _params: null): Promise<DaemonStatus> {
    const { pool, build } = daemon;
    const browsers = pool.all.map((held) => {
      const { process, headless, port } = held.started;
      return {
        identity: held.source.name,
        folder: held.source.identity?.folder,
        pid: process?.child.pid,
        headless,
        port,
        heldBy: pool.holdersOf(held),
      };
    });
    const sessions = daemon.sessions.map(({ description, identityName, tabs }) => ({
      session: description,
      identity: identityName,
      tabs: tabs.all.length,
    }));
    return { pid: process.pid, build, browsers, sessions };
  },

  /** Each session with its tabs, for the settings page. */
  async sessionTabs({ daemon }: OperationContext, _params: null): Promise<SessionTabList[]> {
    await endsWithin(TITLES_TIMEOUT_MS, Promise.all(daemon.pool.all.map(({ browser }) => browser.pages.refresh())));
    return daemon.sessions.map(({ description, identityName, tabs }) => ({
      session: description,
      identity: identityName,
      tabs: tabs.all.map((tab) => {
        const title = tabs.browserOf(tab).browser.pages.titleOf(tab.targetId) ?? "";
        return maskData({ tab: tab.id, ...heading({ url: tab.url, title }) }, tab.secrets);
      }),
    }));
  },

  async stop({ daemon }: OperationContext, { force }: { force: boolean }): Promise<{ closed: string[] }> {
    const inUse = daemon.pool.all.find((held) => held.hasPerson);
    if (inUse && !force) {
      throw new Failure(
        "identity_busy",
        `A person's tab is open in "${inUse.source.name}".`,
        "Close that window first, or run `lattices stop --force`.",
      );
    }
    const closed = daemon.pool.all.flatMap(({ source }) => (source.isExternal ? [] : [source.name]));
    await daemon.stop();
    return { closed };
  },

  /** Writes into an identity the cookies that a terminal command has read. */
  async seed(
    { daemon, client, caller }: OperationContext,
    { name, delivery }: { name: string; delivery: Delivery },
  ): Promise<Receipt> {
    using deadline = new Deadline(60_000, caller.signal);
    return await seedIdentity(daemon.pool, name, delivery, client, deadline);
  },

  /** Opens a window that holds the identity's browser until the person closes it. */
  async launchForPerson(
    { daemon, client, caller }: OperationContext,
    { name, url }: { name: string; url: string },
  ): Promise<{ pid?: number; port?: number }> {
    const startUrl = openableUrl(url);
    const identity = identityNamed(name, client.settings, client.desktop);
    requireDisplay(client.desktop);
    using deadline = new Deadline(30_000, caller.signal);
    const holder = { description: "lattices browser profile launch" };
    try {
      const source = identitySource(identity, { ...client, settings: { ...client.settings, headless: false } });
      const { browser, started } = await daemon.pool.acquire(source, holder, deadline);
      await deadline.race(browser.openForPerson(startUrl));
      return { pid: started.process?.child.pid, port: started.port };
    } finally {
      await daemon.pool.release(holder);
    }
  },
};

export type Operation = keyof typeof OPERATIONS;
export type OperationParams<O extends Operation> = Parameters<(typeof OPERATIONS)[O]>[1];
export type OperationResult<O extends Operation> = Awaited<ReturnType<(typeof OPERATIONS)[O]>>;
