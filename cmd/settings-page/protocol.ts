/** The requests that the page makes, and their responses. It imports nothing, as the page has no Node types. */

export type Lane = "claude" | "codex";
type NotReady = "path_missing" | "browser_not_running" | "endpoint_unreachable" | "refused" | "unsupported_build";

export interface LaneView {
  state: NotReady | "disabled" | "ready" | "enabled";
  detail: string;
  next: string;
  managedBy?: string;
  launchCommand?: string;
}

export interface IdentityView {
  name: string;
  state: "stopped" | "driven" | "manual";
  seeded?: string[];
  allow?: string[];
  problem?: string;
}

export interface SessionView {
  session: string;
  identity: string;
  tabs: { tab: string; title?: string; url: string }[];
}

export interface ImportView {
  from: string;
  count: number;
  leftOut?: { reason: string; cookies: string[] }[];
  nothingFor?: string[];
}

export type ImportRequest = { source?: string; browser?: string; domains: string; into: string };
export type Change = { action: "set" | "unset"; key: string; value?: string };

export interface Api {
  /** `variables` names the environment variable that overrides each setting. */
  settings(): { version: string; path: string; values: Record<string, unknown>; variables: Record<string, string> };
  save(change: Change): object;
  lanes(): Record<Lane, LaneView>;
  activity(): { identities: IdentityView[]; sessions: SessionView[] };
  sources(): { sourceProfiles: { browser: string; dir: string; name: string }[]; unreadable?: string };
  previewImport(
    request: ImportRequest,
  ): ImportView & { cookies: Record<"host" | "name" | "expires", string>[]; note?: string };
  import(request: ImportRequest): ImportView & { imported: string };
}
