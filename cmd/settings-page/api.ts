import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { currentDesktop, expandHome } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { VERSION } from "../../lib/base/version.ts";
import { configPath } from "../../lib/settings/config-file.ts";
import { editConfig } from "../../lib/settings/edit.ts";
import { allKeys, isFolderList, isPath, valueAt } from "../../lib/settings/keys.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { environmentOverrides, latticesHome } from "../../lib/settings/variables.ts";
import { laneStatus } from "../../mcp/agents/lanes.ts";
import type { TimedContext } from "../../profiles/context.ts";
import type { ImportPlan } from "../../profiles/cookies/import/import.ts";
import * as cookies from "../../profiles/cookies/index.ts";
import { summariseIdentities } from "../../profiles/describe.ts";
import { identityNamed } from "../../profiles/identity/identity.ts";
import { commandContext, daemonStatus, drivenFolders } from "../cli/context.ts";
import { terminalClient } from "../cli/daemon-client.ts";

/** What the page can ask for. Each answer comes from the code behind the matching command. */

function route<Params extends z.ZodMiniType, Result extends object>(
  params: Params,
  run: (params: z.output<Params>) => Promise<Result>,
) {
  return { params, run };
}

const nothing = z.object({});
const change = z.object({ action: z.enum(["set", "unset"]), key: z.string(), value: z.optional(z.string()) });
const importRequest = z.object({
  source: z.optional(z.string()),
  browser: z.optional(z.string()),
  domains: z.string(),
  into: z.string(),
});

const ROUTES = {
  settings: route(nothing, async () => {
    const settings = resolveSettings();
    const values = Object.fromEntries(allKeys().map((key) => [key, valueAt(settings, key)]));
    const variables = Object.fromEntries(
      environmentOverrides(process.env).map(({ setting, source }) => [setting as string, source]),
    );
    return { version: VERSION, path: configPath(settings.home), values, variables };
  }),

  save: route(change, async ({ action, key, value }) => {
    // The page has no working directory that a person could have in mind.
    if (
      value &&
      (isFolderList(key) || isPath(key, value)) &&
      !isAbsolute(expandHome(value.trim(), currentDesktop().home))
    )
      throw new Failure("invalid_argument", `${value} is not a full path.`, "Start it with / or ~/.");
    await editConfig(latticesHome(), [{ action, key, value }]);
    return {};
  }),

  lanes: route(nothing, async () => {
    const [claude, codex] = await Promise.all([laneStatus("claude"), laneStatus("codex")]);
    return { claude, codex };
  }),

  activity: route(nothing, async () => {
    const context = { settings: resolveSettings(), desktop: currentDesktop() };
    using daemon = terminalClient();
    const status = await daemonStatus(context);
    const sessions = status && (await daemon.isRunning()) ? await daemon.request("sessionTabs", null) : [];
    return { identities: await summariseIdentities(context, drivenFolders(status)), sessions };
  }),

  sources: route(nothing, async () => cookies.listSources({}, currentDesktop())),

  previewImport: route(importRequest, async (request) => {
    using context = commandContext();
    return cookies.dryRunReport(await plan(request, context), request.into);
  }),

  import: route(importRequest, async (request) => {
    using context = commandContext();
    using daemon = terminalClient();
    const [name, planned] = [request.into, await plan(request, context)];
    const result = await cookies.runImport(planned, name, (delivery) =>
      daemon.request("seed", { name, delivery }, { signal: context.deadline.signal }),
    );
    return cookies.importReport(planned, name, result);
  }),
};

function plan({ into, domains, ...query }: z.output<typeof importRequest>, context: TimedContext): Promise<ImportPlan> {
  identityNamed(into, context.settings, context.desktop);
  return cookies.planImport(query, new cookies.Selection([domains]), context);
}

export type Route = keyof typeof ROUTES;
export type RouteParams<R extends Route> = Parameters<(typeof ROUTES)[R]["run"]>[0];
export type RouteResult<R extends Route> = Awaited<ReturnType<(typeof ROUTES)[R]["run"]>>;

export function answer(name: string, given: unknown): Promise<object> {
  const found = Object.hasOwn(ROUTES, name) ? ROUTES[name as Route] : undefined;
  const params = found?.params.safeParse(given);
  if (!found || !params?.success)
    throw new Failure("invalid_argument", "The request is not one that the page makes.", "Reload the page.");
  return found.run(params.data as never);
}
