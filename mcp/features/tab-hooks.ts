import type { Tab } from "../../lib/tab/tab.ts";
import type { HeldBrowser } from "../browsers/held-browser.ts";
import type { Session } from "../session/session.ts";
import { reportChoosers } from "../tools/files/uploads.ts";
import { reportDownloads } from "./downloads/report-downloads.ts";
import { rememberPasswords } from "./mask-passwords.ts";
import { confine } from "./network/confine.ts";
import { noteEvents } from "./network/events.ts";
import { guardSettings } from "./settings-guard.ts";

export type TabHook = (session: Session, tab: Tab, held: HeldBrowser) => void;

/** What toolsets do to each tab of a session, popups included, before the tab runs anything. */
export const TAB_HOOKS: readonly TabHook[] = [
  guardSettings,
  confine,
  noteEvents,
  reportDownloads,
  reportChoosers,
  rememberPasswords,
];
