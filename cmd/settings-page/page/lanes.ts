import type { Lane, LaneView } from "../protocol.ts";
import { choice, EVAL_CHOICES, textSetting, toggle } from "./controls.ts";
import { badge, type Child, commandToCopy, h, note, redraw, section } from "./dom.ts";
import { lanes } from "./store.ts";

const STATES: Record<LaneView["state"], [string, Parameters<typeof badge>[1]]> = {
  disabled: ["Disabled", "plain"],
  path_missing: ["Folder missing", "warn"],
  browser_not_running: ["Chrome not running", "warn"],
  endpoint_unreachable: ["Endpoint unreachable", "warn"],
  refused: ["Refused", "warn"],
  unsupported_build: ["Unsupported build", "warn"],
  ready: ["Ready", "good"],
  enabled: ["Ready", "good"],
};

function nextStep({ state, detail, next, launchCommand, managedBy }: LaneView): Child[] {
  if (state === "disabled") return [h("p", {}, "Switch the lane on to check that it is ready.")];
  const summary = h("p", {}, detail, managedBy && ` Set by ${managedBy}.`);
  if (STATES[state][1] === "good") return [summary, commandToCopy("Next, run", next)];
  if (!launchCommand) return [summary, h("p", {}, next)];
  return [summary, commandToCopy(next.replace(`: ${launchCommand}`, ""), launchCommand)];
}

function laneCard(lane: Lane, title: string, summary: string, ...own: Child[]): HTMLElement {
  const [state, next] = [h("span", { role: "status" }), h("div", { class: "next" })];
  lanes.on(({ [lane]: status }) => {
    redraw(state, status.state, () => [badge(...STATES[status.state])]);
    redraw(next, status, () => nextStep(status));
  });
  return h(
    "article",
    { class: "card", "aria-label": `${title} lane` },
    h("header", {}, h("h3", {}, title), state, toggle(`browser.${lane}.enabled`, `Enable the ${title} lane`)),
    note(summary),
    h(
      "div",
      { class: "pairs" },
      choice(`browser.${lane}.policy`, "Add the browser", { manual: "On --browser", auto: "Every run" }),
      choice(`browser.${lane}.eval_mode`, "Scripts", EVAL_CHOICES, ["eval_mode"]),
      ...own,
    ),
    next,
  );
}

export function lanesSection(): HTMLElement {
  return section(
    "lanes",
    "Lanes",
    "The browser that a client gets when you start it with “lattices run”.",
    laneCard(
      "claude",
      "Claude Code",
      "Attaches to a Chrome that you start, on a folder of its own.",
      textSetting("browser.claude.user_data_dir", "Chrome's folder", ["attach_user_data_dir", "attach_profile_dir"]),
      textSetting("browser.claude.devtools_port", "Debugging port", ["attach_port"]),
    ),
    laneCard(
      "codex",
      "Codex",
      "Gets lattices with its identities, or Playwright MCP.",
      choice("browser.codex.server", "Server", { lattices: "lattices", playwright: "Playwright MCP" }),
    ),
  );
}
