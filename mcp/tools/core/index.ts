import type { Tool } from "../../definition/define-tool.ts";
import { batch } from "./batch.ts";
import { click, hover } from "./click.ts";
import { companionStatus } from "./companion-status.ts";
import { readConsole } from "./console.ts";
import { dialog } from "./dialog.ts";
import { evaluate } from "./eval.ts";
import { fill } from "./fill.ts";
import { importCookies } from "./import-cookies.ts";
import { pressKey, type } from "./keyboard.ts";
import { open } from "./open.ts";
import { profileInfo, profiles, useProfile } from "./profiles.ts";
import { query } from "./query.ts";
import { resize } from "./resize.ts";
import { screenshot } from "./screenshot.ts";
import { scroll } from "./scroll.ts";
import { snapshot, visibleText } from "./snapshot.ts";
import { close, selectPage, tabs } from "./tabs.ts";
import { toolsets } from "./toolsets.ts";
import { waitFor } from "./wait-for.ts";

export const CORE_TOOLS: Tool[] = [
  open,
  snapshot,
  visibleText,
  click,
  fill,
  type,
  pressKey,
  hover,
  scroll,
  waitFor,
  screenshot,
  resize,
  tabs,
  selectPage,
  close,
  dialog,
  readConsole,
  query,
  evaluate,
  batch,
  profiles,
  useProfile,
  profileInfo,
  importCookies,
  companionStatus,
  toolsets,
];
