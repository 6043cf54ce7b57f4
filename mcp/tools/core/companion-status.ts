import { resolveLinks } from "../../../lib/base/files.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import { shortText } from "../../definition/arguments.ts";
import { defineTool } from "../../definition/define-tool.ts";

export const companionStatus = defineTool({
  name: "browser_companion_status",
  toolset: "core",
  description: "Health of the companion extension.",
  effect: "read",
  input: {},
  unlisted: { profile: shortText.optional().describe("An identity; by default the current one") },
  async run(context, { profile }) {
    const { session, settings, desktop, deadline } = context;
    const { healthOf } = await import("../../features/companion/health.ts");
    const identity = identityNamed(profile ?? session.identityName, settings, desktop);
    const isDriven = session.pool.running(resolveLinks(identity.folder)) !== undefined;
    return healthOf(identity, { home: settings.home, desktop, isDriven }, deadline);
  },
});
