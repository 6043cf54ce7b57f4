import { readFile } from "node:fs/promises";
import { z } from "zod";
import { sizeOf } from "../../../lib/analysis/png-size.ts";
import { runInWorker } from "../../../lib/analysis/run-in-worker.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { capture } from "../../../lib/chromium/capture/screenshot.ts";
import { callInspector } from "../../../lib/chromium/inspect/inspector.ts";
import { readableFile } from "../../../lib/policy/files.ts";
import { findElement } from "../../../lib/snapshot/locate.ts";
import { onCurrentDocument } from "../../../lib/snapshot/read.ts";
import { namesElement, scopeTarget } from "../../../lib/snapshot/target.ts";
import { elementArguments, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { fileSaver } from "../../reply/save-file.ts";
import { overwrite } from "./arguments.ts";

const MAX_FILE_BYTES = 100_000_000;
const LISTED_REGIONS = 8;

const { name, ...listed } = elementArguments;

export const screenshotDiff = definePageTool({
  name: "browser_screenshot_diff",
  toolset: "inspect",
  description: "Compare the page with an earlier screenshot of the same area: the share changed, where, and a picture.",
  example: "before.png --full-page",
  positional: ["baseline"],
  waitMs: 30_000,
  input: {
    baseline: shortText.min(1).describe("The outputPath of a browser_screenshot"),
    fullPage: z.boolean().default(false),
    ...listed,
  },
  unlisted: {
    name,
    ...moreElementArguments,
    threshold: z
      .number()
      .min(0)
      .max(1)
      .default(0.02)
      .describe("How far two colours may differ, where black and white are 1"),
    outputPath: shortText.optional().describe("Where to save the picture of the changes"),
    overwrite,
    includeImage: z.boolean().default(true),
  },
  async run({ caller, tab, deadline, session, attach }, { baseline, fullPage, threshold, includeImage, ...args }) {
    if (fullPage && namesElement(args))
      throw new Failure("invalid_argument", "Both an element and fullPage are given.", "Pass one of them.");
    const file = readableFile(baseline, session.fileAccess(caller));
    if (file.size > MAX_FILE_BYTES)
      throw new Failure("limit_exceeded", `${baseline} is over ${MAX_FILE_BYTES / 1e6} MB.`, "Compare a smaller area.");
    const save = fileSaver({ session, caller }, { path: args.outputPath, overwrite: args.overwrite }, "diff.png");
    const earlier = await readFile(file.path);
    const was = sizeOf(earlier, baseline);
    const scope = scopeTarget(args);
    const element = scope && (await findElement(tab, scope, deadline));
    const take = async (forFile: boolean) => {
      const { data, area } = await capture(tab, { fullPage, element, forFile }, deadline);
      const png = Buffer.from(data, "base64");
      return { png, area, ...sizeOf(png, "The page") };
    };
    // A screenshot that a model was shown may have been scaled down or cut, and one that was only saved was not.
    const shown = await take(false);
    const fitted = Math.abs(shown.height - was.height);
    const whole = shown.width === was.width && fitted === 0 ? shown : await take(true);
    const [now] = [shown, whole]
      .filter(({ width }) => width === was.width)
      .sort((a, b) => Math.abs(a.height - was.height) - Math.abs(b.height - was.height));
    if (!now) {
      throw new Failure(
        "invalid_argument",
        `The baseline is ${was.width} by ${was.height}, and this area is ${whole.width} by ${whole.height}.`,
        "Use the viewport and the area that the baseline had. Take that of a long page with includeImage: false, so that it is not scaled.",
      );
    }
    deadline.waitingFor = "the pictures to be compared";
    const options = { threshold, withPreview: includeImage };
    const difference = await runInWorker(deadline, "comparePngs", { name: baseline, png: earlier }, now.png, options);
    if (!difference.marked) return { changed: "0%" };
    const toCss = (pixels: number): number => Math.round((pixels * now.area.width) / now.width);
    const regions = difference.regions.slice(0, LISTED_REGIONS).map(({ x, y, width, height }) => ({
      x: Math.round(now.area.x) + toCss(x),
      y: Math.round(now.area.y) + toCss(y),
      width: toCss(width),
      height: toCss(height),
    }));
    const holders = await onCurrentDocument(tab, deadline, (world) =>
      callInspector(world, deadline, "elementsAround", regions),
    );
    if (difference.preview) attach({ mimeType: "image/png", data: difference.preview });
    return {
      changed: `${Number((difference.share * 100).toPrecision(3))}%`,
      height: now.height === was.height ? undefined : { was: toCss(was.height), now: toCss(now.height) },
      regions: regions.map((region, index) => ({
        ...region,
        in: holders[index] ? tab.refs.describe(holders[index]) : undefined,
      })),
      more: difference.regions.length - regions.length || undefined,
      outputPath: save(difference.marked),
    };
  },
});
