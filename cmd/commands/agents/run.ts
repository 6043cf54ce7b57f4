import { Failure } from "../../../lib/base/failure.ts";
import { resolveSettings } from "../../../lib/settings/resolve.ts";
import { LANES, type Lane } from "../../../lib/settings/schema.ts";
import { CLIENTS } from "../../../mcp/agents/clients.ts";
import { withBrowser } from "../../../mcp/agents/inject.ts";
import { isUsable, laneStatus } from "../../../mcp/agents/lanes.ts";
import { execProgram, requireProgram } from "../../../mcp/agents/program.ts";
import { type Command, defineCommand } from "../../cli/command.ts";
import { messages } from "../../cli/output.ts";

function runIn(lane: Lane): Command {
  return defineCommand({
    description: `Start ${CLIENTS[lane].title}, with the browser for this run. What follows -- is passed to it`,
    example: `lattices run ${lane} --browser -- "Try the sign-up form on localhost:3000"`,
    passesOn: true,
    args: {
      browser: { type: "boolean", description: "Add the browser, whatever the lane says (--no-browser: do not)" },
    },
    async run({ args, passedOn }) {
      const env = { ...process.env };
      const program = requireProgram(lane);
      const inject = args.browser !== false && (await shouldInject(lane, args.browser === true));
      return execProgram(program, inject ? withBrowser(lane, passedOn, resolveSettings()) : passedOn, env);
    },
  });
}

async function shouldInject(lane: Lane, isRequested: boolean): Promise<boolean> {
  const { enabled, policy } = resolveSettings().browser[lane];
  if (!isRequested && !(enabled && policy === "auto")) {
    const why = enabled ? "its policy is manual" : "its lane is not enabled";
    (await messages()).info(
      `Starting ${CLIENTS[lane].title} without the browser, as ${why}. Pass --browser to add it.`,
    );
    return false;
  }
  const status = await laneStatus(lane, true);
  if (isUsable(status)) return true;
  const { state, detail, next } = status;
  const isFatal = state === "unsupported_build" || state === "refused";
  if (isRequested && isFatal)
    throw new Failure(state === "refused" ? "policy_denied" : "wrong_state", detail, next, { details: { state } });
  // The server attaches only at its first call, so the user can still start Chrome.
  (await messages()).warn(`${state}: ${detail}${isFatal ? " Starting without the browser." : ""}\n${next}`);
  return !isFatal;
}

export const run = defineCommand({
  description: "Start Claude Code or Codex with the browser for one run",
  example: "lattices run claude --browser",
  subcommands: Object.fromEntries(LANES.map((lane) => [lane, runIn(lane)])),
});
