import type { Tool } from "../../definition/define-tool.ts";
import { audit } from "./audit.ts";
import { breakpoints } from "./breakpoints.ts";
import { emulateTool } from "./emulate.ts";
import { pdf } from "./pdf.ts";
import { screenshotDiff } from "./screenshot-diff.ts";
import { storage } from "./storage.ts";
import { trace } from "./trace.ts";
import { har, request } from "./traffic.ts";
import { vitals } from "./vitals.ts";

export const INSPECT_TOOLS: readonly Tool[] = [
  emulateTool,
  breakpoints,
  screenshotDiff,
  audit,
  vitals,
  trace,
  request,
  har,
  storage,
  pdf,
];
