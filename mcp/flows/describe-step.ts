import { shorten } from "../../lib/base/text.ts";
import type { FlowStep } from "./flow-steps.ts";

export const TAB_CLOSED_WARNING = "The tab was closed, which ended the recording.";

/** A step in a few words, for a line of progress. What it types is left out. */
export function describeStep({
  type,
  role,
  name,
  selector,
  row,
  args,
}: Pick<FlowStep, "type"> & Partial<FlowStep>): string {
  const quote = (text: unknown): string | undefined => (text === undefined ? undefined : JSON.stringify(text));
  const detail = args?.key ?? args?.url ?? args?.go ?? args?.action ?? args?.files;
  const target = quote(args?.targetName) ?? args?.targetSelector;
  const element = quote(name) ?? selector ?? role;
  const words = [type, detail, element && detail && "in", element, row && `of ${quote(row)}`, target && `to ${target}`];
  return shorten(words.filter(Boolean).join(" "), 160);
}
