import { z } from "zod";
import { Failure } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import { DEFAULT_MAX_CHARS } from "../reply/page-report.ts";
import { MAX_WAIT_MS } from "./catalog.ts";
import type { Arguments, Tool } from "./define-tool.ts";
import { respell } from "./spellings.ts";

/** Arguments that many tools share, and the checking of all arguments. */

export const MAX_TEXT_CHARS = 1_000_000;

export const shortText = z.string().max(4096);
export const longText = z.string().max(MAX_TEXT_CHARS);
export const ref = z
  .string()
  .trim()
  .regex(/^e\d+$/, "must be a ref from a snapshot, such as e4");
export const fraction = z
  .number()
  .min(-0.1, "is a fraction of the viewport, from 0 to 1")
  .max(1.5, "is a fraction of the viewport, from 0 to 1");
export const maxChars = z.int().min(200).max(1_000_000).default(DEFAULT_MAX_CHARS);
export const mouseButton = z.enum(["left", "middle", "right"]);
export const modifiers = z.array(shortText).max(4).default([]);

/** Ways to name an element that every such tool lists. */
export const elementArguments = {
  ref: ref.optional(),
  selector: shortText.min(1).optional(),
  name: shortText.optional(),
};

/** The other ways. */
export const moreElementArguments = {
  role: shortText.toLowerCase().optional().describe("Narrows `name` to one role"),
  row: z
    .union([shortText.min(1), z.array(shortText.min(1)).min(1).max(10)])
    .optional()
    .describe("Only in the row or item that holds this whole text, or all of these"),
  nth: z.int().min(0).optional().describe("Which of several matches, from 0"),
  x: fraction.optional().describe("With y: a point, as fractions of the viewport"),
  y: fraction.optional(),
  frameSelector: shortText.optional().describe("Look only in the frame that this selector names"),
  pierceShadow: z.boolean().optional().describe("Let `selector` match inside every shadow root"),
};

export const tabArguments = {
  tab: shortText.optional().describe("A tab's id; by default the selected one"),
  pageIndex: z.int().min(0).optional().describe("A tab's place in browser_tabs, from 0"),
  profile: shortText.optional().describe("The identity to use from now on"),
};

const waitMs = z.int().min(0).max(MAX_WAIT_MS).optional().describe("The whole call's time budget");

/** What a listing shows of a tool's arguments. */
export function listedShape(tool: Tool): z.ZodRawShape {
  return tool.kind === "page" ? { ...tool.input, tab: z.string().optional() } : tool.input;
}

/** All that a tool takes. */
export function fullShape(tool: Tool): z.ZodRawShape {
  const shared = Object.entries({ ...(tool.kind === "plain" ? {} : tabArguments), waitMs });
  const own = { ...tool.input, ...tool.unlisted };
  return { ...own, ...Object.fromEntries(shared.filter(([name]) => !(name in own))) };
}

const schemas = new WeakMap<Tool, z.ZodObject>();

export function parseArguments(tool: Tool, given: Arguments): Arguments {
  const schema = schemas.get(tool) ?? z.strictObject(fullShape(tool));
  schemas.set(tool, schema);
  const args = respell(given, schema.shape);
  const parsed = schema.safeParse(args, { reportInput: true });
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const tooBig = issues.some(
    (issue) => issue.code === "too_big" && issue.origin !== "number" && issue.origin !== "int",
  );
  const message = `${tool.name}: ${issues.slice(0, 3).map(describeIssue).join("; ")}.`;
  const next = tooBig
    ? "Pass less, or split the work over several calls."
    : `It takes: ${Object.keys(schema.shape).join(", ")}.`;
  throw new Failure(tooBig ? "limit_exceeded" : "invalid_argument", message, next);
}

export function describeIssue(issue: z.core.$ZodIssue): string {
  const where = issue.path.join(".");
  if (issue.code === "unrecognized_keys")
    return `unknown argument ${shorten(issue.keys.map((key) => (where ? `${where}.${key}` : key)).join(", "), 200)}`;
  return issue.input === undefined && issue.code !== "custom" ? `${where} is required` : `${where}: ${issue.message}`;
}

/** The ref that implies a call's tab. */
export function firstRef({ ref, fields }: Arguments): string | undefined {
  return (ref ?? (fields as Arguments[] | undefined)?.[0]?.ref) as string | undefined;
}
