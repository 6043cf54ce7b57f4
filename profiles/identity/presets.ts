import { DEFAULT_IDENTITY } from "../../lib/settings/schema.ts";

/** What an identity of a well-known name is for. A preset suggests, and imports nothing by itself. */
export interface Preset {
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
