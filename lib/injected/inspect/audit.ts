import type Axe from "axe-core";
import type { AuditOptions, Violation } from "../../page-api/inspector.ts";
import type { World } from "../world.entry.ts";
import { labelOf } from "./labels.ts";

declare const axe: typeof Axe;
declare const lattices: World;

const WCAG_A_AND_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
/** Rules about the page as a whole. Each frame is audited separately, so these run in the top frame only. */
const PAGE_RULES = ["bypass", "document-title", "html-has-lang", "landmark-one-main", "page-has-heading-one", "region"];

/** Returns null if scripting is disabled, because axe would wait forever for its timers. */
export async function audit({ within, bestPractices, limit }: AuditOptions): Promise<Violation[] | null> {
  if (matchMedia("(scripting: none)").matches) return null;
  const { violations } = await axe.run(within === undefined ? document : lattices.elements.byId(within), {
    runOnly: bestPractices ? [...WCAG_A_AND_AA, "best-practice"] : WCAG_A_AND_AA,
    rules: Object.fromEntries((window === top ? [] : PAGE_RULES).map((rule) => [rule, { enabled: false }])),
    resultTypes: ["violations"],
    elementRef: true,
    selectors: false,
    iframes: false,
    // Preloading would send requests on the page's behalf.
    preload: false,
  });
  return violations.map(({ id, impact, help, nodes }) => ({
    rule: id,
    impact: impact ?? "minor",
    help,
    count: nodes.length,
    elements: nodes.slice(0, limit).map(({ element, any, all, none }) => ({
      element: labelOf(element as Element),
      // If there are several `any` checks, they only list the ways to satisfy `help`.
      problem: (all[0] ?? none[0] ?? (any.length === 1 ? any[0] : undefined))?.message,
    })),
  }));
}
