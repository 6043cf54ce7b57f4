import { Failure, toFailure } from "../../lib/base/failure.ts";
import type { Advice } from "../../lib/base/failure-codes.ts";
import { DEVICES } from "../../lib/chromium/emulation/devices.ts";

/** The words for each next step that code below `mcp/` can name. */

export type AdviceTable = Record<Advice["advice"], string | ((advice: Advice) => string)>;

/** How a reply asks for a tool that the client may not have listed. */
export function spelledOut(tool: `browser_${string}`, args: string): string {
  return `call browser_batch {steps: [{tool: "${tool}", args: ${args}}]}`;
}

const ADVICE: AdviceTable = {
  answerDialog: ({ tab }) => `Answer it with browser_dialog {action: "accept" or "dismiss", tab: "${tab}"}.`,
  askForSetting: "Ask the user to change the setting. Open other pages with browser_open.",
  awaitNavigation: "Do not repeat the action: wait with browser_wait_for, or leave with browser_open.",
  baseline: "Pass the outputPath of an earlier browser_screenshot.",
  chooseOption: "Choose it with browser_fill {ref, value}.",
  clickInstead: "Name a text field, select, checkbox or editor; to press this, use browser_click.",
  dropFiles: "See with browser_snapshot what the page offers; for a drop zone, use browser_drag_files.",
  emulatedOutage: 'Check the network; browser_emulate {network: "online"} ends an emulated outage.',
  fillToggle: "Use browser_fill with true or false.",
  findFirst: "Look for it with browser_snapshot {find}.",
  intercepted: "An interception rule or an extension stopped it: see browser_list_intercept_rules.",
  leavePage: "Leave it with browser_open, or close it with browser_close.",
  newRef: "Take a new browser_snapshot, and use a ref from it.",
  notAKey: "Use one character or a name such as Enter, Tab, Escape or ArrowDown. For text, use browser_type.",
  openAgain: "Open the page again with browser_open; the identity keeps its cookies.",
  openPage: "Open a web page with browser_open {url}.",
  otherDevice: `Use one of ${DEVICES.map(({ name }) => name).join(", ")}; or browser_resize for any size.`,
  reloadCrashed: "Load it again with browser_open.",
  resubmit: 'That page answered a form. browser_open {go: "reload"} asks before it sends the form again.',
  seePage: "See with browser_snapshot what the page is waiting for.",
  seeTabs: "See browser_tabs, or open the page again with browser_open.",
  snapshotAgain: "Take a new browser_snapshot.",
  stuckPage: "Try again with a larger waitMs, leave it with browser_open, or close it with browser_close.",
  uncover: "Close or answer what covers it first; browser_snapshot shows it.",
  uploadFiles: `Name the page's drop zone or, for a file input, ${spelledOut("browser_set_file_input", "{ref, files: [path]}")}.`,
  useNewRef: "Use the new ref if that is what you mean, or take a new browser_snapshot.",
};

/** Any error as a Failure whose next step is in words. `overrides` are for a tool that stands in for others. */
export function advised(error: unknown, overrides: Partial<AdviceTable> = {}): Failure {
  const failure = toFailure(error);
  const { code, message, advice, cause, details } = failure;
  if (!advice) return failure;
  const words = overrides[advice.advice] ?? ADVICE[advice.advice];
  return new Failure(code, message, typeof words === "string" ? words : words(advice), { cause, details });
}
