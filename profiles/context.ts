import type { Deadline } from "../lib/base/deadline.ts";
import type { Desktop } from "../lib/base/desktop.ts";
import type { Settings } from "../lib/settings/schema.ts";

/** The settings and desktop of the client or command that the work is done for. */
export interface Context {
  settings: Settings;
  desktop: Desktop;
}

export interface TimedContext extends Context {
  deadline: Deadline;
}
