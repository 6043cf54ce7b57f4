import { Notices } from "../reply/notices.ts";
import type { TabFeature } from "../session/session.ts";
import { TabDownloads } from "./downloads/tab-downloads.ts";
import { FileNotices } from "./file-notices.ts";
import { Confinement } from "./network/confine.ts";
import { RecentEvents } from "./network/events.ts";

/** What each tab of a session gets, popups included, before it runs anything. Other features attach on first use. */
export const TAB_FEATURES: readonly TabFeature[] = [Notices, Confinement, RecentEvents, TabDownloads, FileNotices];
