import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { capture } from "../../../lib/chromium/capture/screenshot.ts";
import { findElement } from "../../../lib/snapshot/locate.ts";
import { namesElement, scopeTarget } from "../../../lib/snapshot/target.ts";
import { elementArguments, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { fileSaver } from "../../reply/save-file.ts";

const { name, ...listed } = elementArguments;

export const screenshot = definePageTool({
  name: "browser_screenshot",
  toolset: "core",
  description: "Capture the viewport, an element or the full page.",
  example: "--full-page page.png",
  positional: ["outputPath"],
  input: {
    fullPage: z.boolean().default(false),
    ...listed,
    labels: z.boolean().default(false).describe("Draw the refs"),
  },
  unlisted: {
    name,
    ...moreElementArguments,
    padding: z.number().min(0).max(1000).default(0).describe("CSS pixels around the element"),
    clip: z
      .strictObject({ x: z.number(), y: z.number(), width: z.number().positive(), height: z.number().positive() })
      .optional()
      .describe("An area of the document, in CSS pixels"),
    outputPath: shortText.optional().describe("Where to save the PNG; by default in the session's folder"),
    overwrite: z.boolean().default(false),
    includeImage: z.boolean().default(true).describe("false only saves it, at full size"),
  },
  async run({ caller, tab, deadline, session, attach }, { outputPath, overwrite, includeImage, ...args }) {
    if ([args.fullPage, args.clip, namesElement(args)].filter(Boolean).length > 1) {
      throw new Failure(
        "invalid_argument",
        "A screenshot is of one thing: an element, a clip or the full page.",
        "Pass only one of them.",
      );
    }
    const save = fileSaver({ session, caller }, { path: outputPath, overwrite }, "screenshot.png");
    const scope = scopeTarget(args);
    const element = scope && (await findElement(tab, scope, deadline));
    const { data, area, scale, fullHeight } = await capture(
      tab,
      { ...args, element, forFile: !includeImage },
      deadline,
    );
    const rest =
      fullHeight &&
      `{x: ${area.x}, y: ${area.y + area.height}, width: ${area.width}, height: ${fullHeight - area.height}}`;
    if (includeImage) attach({ mimeType: "image/png", data });
    return {
      cssWidth: Math.round(area.width),
      cssHeight: Math.round(area.height),
      scaled: scale < 0.995 ? Number(scale.toFixed(2)) : undefined,
      cut: rest && `${fullHeight} px high in all; for the rest, pass clip: ${rest}`,
      outputPath: save(Buffer.from(data, "base64")),
    };
  },
});
