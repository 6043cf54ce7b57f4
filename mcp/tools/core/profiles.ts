import { existsSync } from "node:fs";
import { ATTACHED, type AttachTarget } from "../../../lib/settings/schema.ts";
import { attachState } from "../../../profiles/attach/state.ts";
import { type DrivenFolders, describeIdentity, summariseIdentities } from "../../../profiles/describe.ts";
import { PRESETS } from "../../../profiles/identity/presets.ts";
import { sourceFor } from "../../browsers/browser-pool.ts";
import { shortText } from "../../definition/arguments.ts";
import { defineTool, type ToolContext } from "../../definition/define-tool.ts";

function drivenFolders({ session }: ToolContext): DrivenFolders {
  return session.pool.all.map(({ source }) => source.identity?.folder);
}

export const profiles = defineTool({
  name: "browser_profiles",
  toolset: "core",
  description: "List identities.",
  effect: "read",
  input: {},
  async run(context) {
    const known = await summariseIdentities(context, drivenFolders(context));
    return {
      current: context.session.identityName,
      attached: context.settings.attach && `The Chrome that the user started; its name here is "${ATTACHED}".`,
      profiles: known,
      presets: [...PRESETS.keys()].filter((preset) => !known.some(({ name }) => name === preset)),
      policy: "An unused name makes a blank identity. The user's own Chrome is never driven: it only lends cookies.",
    };
  },
});

export const useProfile = defineTool({
  name: "browser_use_profile",
  toolset: "core",
  description: "Switch identity.",
  example: "work",
  positional: ["profile"],
  input: { profile: shortText },
  async run({ session }, { profile }) {
    const folder = sourceFor(profile, session.client).identity?.folder;
    const switched = profile !== session.identityName;
    session.useIdentity(profile);
    const note = !folder || existsSync(folder) ? undefined : "It does not exist yet, and will start blank.";
    return { profile, profileDir: folder, switched, tab: session.selectedTab?.id, note };
  },
});

export const profileInfo = defineTool({
  name: "browser_profile_info",
  toolset: "core",
  description: "The identity's state and seeded domains.",
  effect: "read",
  positional: ["profile"],
  input: {},
  unlisted: { profile: shortText.optional().describe("By default the current identity") },
  async run(context, { profile }) {
    const { session } = context;
    const { identity } = sourceFor(profile ?? session.identityName, session.client);
    if (!identity)
      return { profile: ATTACHED, ...(await attachState(context.settings.attach as AttachTarget, context)) };
    const details = await describeIdentity(identity, context, drivenFolders(context));
    return {
      ...details,
      debugPort: session.pool.all.find(({ source }) => source.identity?.folder === identity.folder)?.started.port,
      note: details.seeds.length > 0 ? "Only the page shows whether a site is signed in." : undefined,
    };
  },
});
