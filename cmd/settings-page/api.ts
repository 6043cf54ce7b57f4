import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { currentDesktop, expandHome } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { VERSION } from "../../lib/base/version.ts";
import { configPath } from "../../lib/settings/config-file.ts";
import { editConfig } from "../../lib/settings/edit.ts";
import { allKeys, isFolderList, isPath, valueAt } from "../../lib/settings/keys.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { LANES } from "../../lib/settings/schema.ts";
import { environmentOverrides, latticesHome } from "../../lib/settings/variables.ts";
import { laneStatuses } from "../../mcp/agents/lanes.ts";
import type { TimedContext } from "../../profiles/context.ts";
import type { ImportPlan } from "../../profiles/cookies/import/import.ts";
import * as cookies from "../../profiles/cookies/index.ts";
import { summariseIdentities } from "../../profiles/describe.ts";
import { identityNamed } from "../../profiles/identity/identity.ts";
import { commandContext, daemonStatus, drivenFolders } from "../cli/context.ts";
import { terminalClient } from "../cli/daemon-client.ts";

import type { Api, ImportRequest } from "./protocol.ts";

const changeSchema = z.object({ action: z.enum(["set", "unset"]), key: z.string(), value: z.optional(z.string()) });
const importSchema = z.object({
  source: z.optional(z.string()),
  browser: z.optional(z.string()),
  domains: z.string(),
  into: z.string(),
});

/** Each route runs the same code as the matching command. */
const ROUTES: { [R in keyof Api]: (body: unknown) => Promise<ReturnType<Api[R]>> } = {
  async settings() {
    const settings = resolveSettings();
    const values = Object.fromEntries(allKeys().map((key) => [key, valueAt(settings, key)]));
    const variables = Object.fromEntries(environmentOverrides(process.env).map((one) => [one.setting, one.source]));
    return { version: VERSION, path: configPath(settings.home), values, variables };
  },

  async save(body) {
    const change = changeSchema.safeParse(body).data ?? badRequest();
    const { key, value } = change;
    // A relative path would be resolved against a working directory that the user cannot see.
    const isPathValue = value && (isFolderList(key) || isPath(key, value));
    if (isPathValue && !isAbsolute(expandHome(value.trim(), currentDesktop().home)))
      throw new Failure("invalid_argument", `${value} is not a full path.`, "Start it with / or ~/.");
    await editConfig(latticesHome(), [change]);
    return {};
  },

  lanes: () => laneStatuses(LANES),

  async activity() {
    const context = { settings: resolveSettings(), desktop: currentDesktop() };
    using daemon = terminalClient();
    const status = await daemonStatus(context);
    const sessions = status && (await daemon.isRunning()) ? await daemon.request("sessionTabs", null) : [];
    return { identities: await summariseIdentities(context, drivenFolders(status)), sessions };
  },

  sources: async () => cookies.listSources({}, currentDesktop()),

  async previewImport(body) {
    const request = importSchema.safeParse(body).data ?? badRequest();
    using context = commandContext();
    return cookies.dryRunReport(await planImport(request, context), request.into);
  },

  async import(body) {
    const request = importSchema.safeParse(body).data ?? badRequest();
    using context = commandContext();
    using daemon = terminalClient();
    const [name, plan] = [request.into, await planImport(request, context)];
    const result = await cookies.runImport(plan, name, (delivery) =>
      daemon.request("seed", { name, delivery }, { signal: context.deadline.signal }),
    );
    return cookies.importReport(plan, name, result);
  },
};

function planImport({ into, domains, ...query }: ImportRequest, context: TimedContext): Promise<ImportPlan> {
  identityNamed(into, context.settings, context.desktop);
  return cookies.planImport(query, new cookies.Selection([domains]), context);
}

function badRequest(): never {
  throw new Failure("invalid_argument", "The request is not one that the page makes.", "Reload the page.");
}

export function handleRequest(route: string, body: unknown): Promise<object> {
  const isObject = typeof body === "object" && body !== null && !Array.isArray(body);
  return isObject && Object.hasOwn(ROUTES, route) ? ROUTES[route as keyof Api](body) : badRequest();
}
