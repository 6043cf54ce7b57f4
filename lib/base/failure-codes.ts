/** Every code that a reply's `error` can hold, with what it means. */
export const FAILURE_CODES = {
  invalid_argument: "An argument is missing, unknown or of the wrong kind",
  invalid_config: "A setting, config.yaml or a stored file cannot be used",
  unknown_tool: "No tool has that name",
  limit_exceeded: "The input is past a stated limit",
  policy_denied: "A safety rule or a setting forbids it",
  timeout: "The call's waitMs ran out before it did anything more",
  cancelled: "The client or the user cancelled the call",
  outcome_unknown: "Input was sent but not acknowledged: look before repeating it",
  chrome_not_found: "No usable browser is installed",
  chrome_failed: "The browser did not start, or cannot be reached",
  browser_gone: "The browser closed or stopped answering",
  identity_busy: "The identity is held in a way that conflicts with the call",
  no_tab: "The session has no such tab",
  tab_gone: "The tab closed or crashed",
  navigation_failed: "The address could not be loaded",
  dialog_open: "A dialog blocks the page",
  page_busy: "The page does not answer: it is still loading, or stuck in a script",
  not_found: "Nothing matches",
  ambiguous: "Several things match",
  stale_ref: "The ref or cursor no longer stands for what it did",
  not_actionable: "The element is hidden, disabled, covered or of the wrong kind",
  wrong_state: "What the call needs is not running, or already is",
  assertion_failed: "An assertion does not hold",
  script_error: "The script threw",
  cookies_unreadable: "The cookies cannot be read or decrypted",
  keyring_unavailable: "The system's keyring is missing, locked or silent",
  storage_failed: "A file cannot be read or written",
  daemon_failed: "The daemon cannot be started or reached",
  internal: "A fault in lattices",
} as const;

export type FailureCode = keyof typeof FAILURE_CODES;

/** A next step that involves a tool. Code below `mcp/` knows no tools, so it names the step, and `mcp/reply` words it. */
export interface Advice {
  advice:
    | "answerDialog"
    | "askForSetting"
    | "awaitNavigation"
    | "baseline"
    | "chooseOption"
    | "clickInstead"
    | "dropFiles"
    | "emulatedOutage"
    | "fillToggle"
    | "findFirst"
    | "intercepted"
    | "leavePage"
    | "newRef"
    | "notAKey"
    | "openAgain"
    | "openPage"
    | "otherDevice"
    | "reloadCrashed"
    | "resubmit"
    | "seePage"
    | "seeTabs"
    | "snapshotAgain"
    | "stuckPage"
    | "uncover"
    | "uploadFiles"
    | "useNewRef";
  tab?: string;
}
