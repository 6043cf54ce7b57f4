import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { resizeWindow } from "../../../lib/chromium/browser/window.ts";
import { shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { actAndReport } from "../../reply/page-report.ts";

const size = z.int().min(120).max(8192).optional();

export const resize = definePageTool({
  name: "browser_resize",
  toolset: "core",
  description: "Set this tab's viewport until reset, or resize the window. exact is false if the page will not fit.",
  example: "390 844 --mobile",
  positional: ["width", "height"],
  input: {
    width: size,
    height: size,
    mobile: z.boolean().default(false),
    deviceScaleFactor: z.number().min(0.5).max(4).optional(),
    matchMedia: z.array(shortText).max(50).default([]).describe("Media queries to test"),
    target: z.enum(["tab", "window"]).optional(),
    reset: z.boolean().default(false),
  },
  async run(context, { width, height, mobile, deviceScaleFactor, matchMedia, target = "tab", reset }) {
    const { tab, deadline } = context;
    const wanted = width && height ? { width, height } : undefined;
    if (reset ? (width ?? height ?? deviceScaleFactor) !== undefined || mobile : !wanted) {
      const message = reset ? "reset takes no size." : "A viewport needs both width and height.";
      throw new Failure("invalid_argument", message, "Pass width and height, or reset: true alone.");
    }
    if (target === "window" && (mobile || (deviceScaleFactor ?? 1) !== 1)) {
      throw new Failure(
        "invalid_argument",
        "A real window cannot be mobile or change its scale.",
        'Use target: "tab".',
      );
    }
    return actAndReport(context, async () => {
      if (wanted && target === "window")
        await resizeWindow(context.session.tabs.browserOf(tab).browser, tab, wanted, deadline);
      else await tab.setViewport(wanted && { ...wanted, mobile, deviceScaleFactor: deviceScaleFactor ?? 1 }, deadline);
      const world = await tab.mainWorld(deadline);
      const [got, matches, bodyWidth] = await Promise.all([
        world.call(deadline, "viewport"),
        world.call(deadline, "matchMedia", matchMedia),
        world.call(deadline, "bodyWidth"),
      ]);
      const exact = wanted && got.width === wanted.width && got.height === wanted.height && bodyWidth <= wanted.width;
      return {
        viewport: {
          width: got.width,
          height: got.height,
          matchMedia: matchMedia.length
            ? Object.fromEntries(matchMedia.map((query, index) => [query, matches[index]]))
            : undefined,
        },
        exact,
        emulated: tab.viewport !== undefined,
        contentWidth: got.document.width > got.width ? got.document.width : undefined,
        note:
          mobile && wanted && got.width > wanted.width
            ? "The page lays out wider than the screen: it has no viewport meta tag, or content that will not shrink."
            : undefined,
      };
    });
  },
});
