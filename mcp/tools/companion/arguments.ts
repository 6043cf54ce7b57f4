import { z } from "zod";
import { MAX_URL_CHARS } from "../../../lib/policy/urls.ts";
import {
  elementArguments,
  maxChars,
  moreElementArguments,
  shortText,
  tabArguments,
} from "../../definition/arguments.ts";

/** Chrome passes an extension 1 MB at most, and a character can take seven bytes on the way. */
const MAX_VALUE_CHARS = 100_000;

export const input = {
  action: z.enum(["observe", "resolve", "act"]),
  ...elementArguments,
  value: z
    .union([z.string().max(MAX_VALUE_CHARS), z.number(), z.boolean()])
    .meta({ listedAs: { type: "string" } })
    .optional()
    .describe("act: fill the element with this"),
  key: shortText.min(1).optional().describe("act: press this on the element"),
  url: z.string().max(MAX_URL_CHARS).optional().describe("act: open this"),
  find: shortText.optional().describe("Only lines containing this"),
  cursor: shortText.optional().describe("observe: continue an earlier reply"),
  tab: shortText.optional(),
};

export const unlisted = {
  text: shortText.min(1).optional().describe("Part of the element's text"),
  role: moreElementArguments.role,
  row: moreElementArguments.row,
  nth: moreElementArguments.nth,
  accept: z.boolean().optional().describe("act: accept a dialog that this causes, instead of dismissing it"),
  scroll: z.boolean().optional().describe("act: scroll to the element"),
  maxChars,
  profile: tabArguments.profile,
};

export type CompanionArguments = z.output<z.ZodObject<typeof input & typeof unlisted>>;
