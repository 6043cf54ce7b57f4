import { DEFAULT_IDENTITY } from "../../lib/settings/schema.ts";

/** Defaults for identities with well-known names. A preset only suggests domains, and imports nothing. */
interface Preset {
  description: string;
  startPage: string;
  suggestedDomains: readonly string[];
}

export const PRESETS: ReadonlyMap<string, Preset> = new Map([
  [DEFAULT_IDENTITY, { description: "The default, for public sites", startPage: "about:blank", suggestedDomains: [] }],
  [
    "work",
    {
      description: "For the sites you work in",
      startPage: "https://github.com/",
      suggestedDomains: ["github.com", "linear.app", "slack.com"],
    },
  ],
  [
    "mira",
    {
      description: "For creative tools",
      startPage: "https://www.midjourney.com/",
      suggestedDomains: ["midjourney.com"],
    },
  ],
]);
