import { callInspector } from "../../../lib/chromium/inspect/inspector.ts";
import { durationOf } from "../../../lib/chromium/network/requests.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import type { ElementFacts } from "../../../lib/markup/markers.ts";
import { relativeTo } from "../../../lib/policy/urls.ts";
import { onCurrentDocument } from "../../../lib/snapshot/read.ts";
import type { ElementInfo } from "../../../lib/tab/refs.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { shownUrl } from "../../reply/urls.ts";

/** Up to the first is good, and past the second is poor. */
const THRESHOLDS = { lcp: [2500, 4000], cls: [0.1, 0.25], inp: [200, 500], ttfb: [800, 1800] } as const;
const SLOW_REQUEST_MS = 100;
const LISTED_REQUESTS = 5;

export const vitals = definePageTool({
  name: "browser_vitals",
  toolset: "inspect",
  description:
    "Read LCP, CLS, INP and TTFB since this page loaded, the elements responsible, and the slowest requests.",
  effect: "read",
  input: {},
  async run({ tab, deadline }) {
    const { lcp, cls, inp, ttfb, full } = await onCurrentDocument(tab, deadline, (world) =>
      callInspector(world, deadline, "vitals"),
    );
    const present = (facts: ElementFacts | undefined): ElementInfo | undefined => facts && tab.refs.describe(facts);
    const rated = (metric: "lcp" | "inp" | "ttfb", ms: number): object => ({
      ms: Math.round(ms),
      rating: ratingOf(metric, ms),
    });
    const slowest = slowestRequests(tab);
    return {
      lcp: lcp
        ? { ...rated("lcp", lcp.ms), element: present(lcp.element), url: lcp.url && brief(tab, lcp.url) }
        : "nothing painted yet",
      cls: {
        score: Number(cls.score.toFixed(3)),
        rating: ratingOf("cls", cls.score),
        moved: cls.moved.length
          ? cls.moved.map(({ element, direction = "" }) => `${present(element)} ${direction}`.trimEnd())
          : undefined,
      },
      inp:
        inp?.ms === undefined
          ? inp
            ? { ms: "under 104", rating: "good" }
            : "no interaction yet"
          : {
              ...rated("inp", inp.ms),
              event: inp.event,
              element: present(inp.element),
              handlers_ms: Math.round(inp.handlersMs ?? 0),
            },
      ttfb: ttfb && rated("ttfb", ttfb),
      slowest: slowest.length ? slowest : undefined,
      note: full ? "Chrome keeps only the first 150 shifts and slow events: reload to measure later ones." : undefined,
    };
  },
});

function ratingOf(metric: keyof typeof THRESHOLDS, value: number): string {
  const [good, poor] = THRESHOLDS[metric];
  return value <= good ? "good" : value <= poor ? "needs improvement" : "poor";
}

function brief(tab: ChromiumTab, url: string): string {
  return shownUrl(relativeTo(tab.url, url), 200);
}

function slowestRequests(tab: ChromiumTab): string[] {
  const since = tab.requests.ofDocument(tab.frames.main)?.serial ?? 0;
  return tab.requests.recent
    .map((request) => ({ ...request, ms: Math.round(durationOf(request) ?? 0) }))
    .filter(({ serial, ms }) => serial >= since && ms >= SLOW_REQUEST_MS)
    .sort((a, b) => b.ms - a.ms)
    .slice(0, LISTED_REQUESTS)
    .map(({ serial, ms, size = 0, url }) => `r${serial} ${ms} ms ${Math.ceil(size / 1000)} kB ${brief(tab, url)}`);
}
