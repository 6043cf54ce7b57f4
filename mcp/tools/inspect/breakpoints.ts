import { z } from "zod";
import { act } from "../../../lib/actions/action.ts";
import { Deadline } from "../../../lib/base/deadline.ts";
import { ignore } from "../../../lib/base/failure.ts";
import { capture } from "../../../lib/chromium/capture/screenshot.ts";
import { callInspector } from "../../../lib/chromium/inspect/inspector.ts";
import type { ChromiumTab, EmulatedViewport } from "../../../lib/chromium/tab.ts";
import type { Point } from "../../../lib/page-api/types.ts";
import { onCurrentDocument } from "../../../lib/snapshot/read.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import type { Reply } from "../../reply/present.ts";
import { fileSaver } from "../../reply/save-file.ts";

const RESTORE_MS = 10_000;
/** Below this are phones and tablets, whose scrollbars take no room. */
const NARROWEST_DESKTOP_PX = 1024;
const size = z.int().min(120).max(8192);

export const breakpoints = definePageTool({
  name: "browser_breakpoints",
  toolset: "inspect",
  description: "Capture the page at several widths and name the elements that overflow at each. Restores the viewport.",
  example: "360,768,1280 --full-page",
  positional: ["widths"],
  waitMs: 30_000,
  input: {
    widths: z.array(size).min(1).max(10).default([360, 768, 1280]),
    fullPage: z.boolean().default(false),
    includeImage: z.boolean().default(true),
  },
  unlisted: { height: size.optional().describe("By default the viewport's") },
  async run({ caller, tab, deadline, session, attach }, { widths, fullPage, includeImage, height }) {
    const save = fileSaver({ session, caller }, {}, "breakpoint.png");
    const original = tab.viewport;
    const before = await onCurrentDocument(tab, deadline, (world) => world.call(deadline, "viewport"));
    const results: Reply[] = [];
    let lacksViewportTag = false;
    try {
      for (const width of new Set(widths)) {
        // A mobile viewport would widen to fit what overflows.
        const viewport = {
          width,
          height: height ?? original?.height ?? before.height,
          deviceScaleFactor: 1,
          mobile: false,
        };
        const hidden = width < NARROWEST_DESKTOP_PX;
        await tab.race(deadline, () => tab.hideScrollbars(hidden));
        await act(tab, deadline, () => tab.setViewport(viewport, deadline));
        const found = await onCurrentDocument(tab, deadline, (world) => callInspector(world, deadline, "overflow"));
        const { data } = await capture(tab, { fullPage, forFile: !includeImage }, deadline);
        lacksViewportTag ||= !found.hasViewportTag;
        if (includeImage) attach({ mimeType: "image/png", data });
        results.push({
          width,
          scrolls_sideways: found.scrollsBy || undefined,
          overflow: found.count
            ? found.elements.map(({ element, px }) => `${tab.refs.describe(element)} by ${px} px`)
            : "none",
          more: found.count - found.elements.length || undefined,
          path: save(Buffer.from(data, "base64")),
        });
      }
    } finally {
      await restore(tab, original, before.scroll).catch(ignore);
    }
    return {
      widths: results,
      note: lacksViewportTag
        ? "The page has no viewport meta tag, so a phone lays it out 980 px wide and zooms out."
        : undefined,
    };
  },
});

/** On a budget of its own, as the call's may be spent. */
async function restore(tab: ChromiumTab, viewport: EmulatedViewport | undefined, scroll: Point): Promise<void> {
  if (tab.dialog) return void tab.once("dialogClosed", () => restore(tab, viewport, scroll).catch(ignore));
  using deadline = new Deadline(RESTORE_MS);
  tab.hideScrollbars(false).catch(ignore);
  await tab.setViewport(viewport, deadline);
  await callInspector(await tab.mainWorld(deadline), deadline, "scrollTo", scroll.x, scroll.y);
}
