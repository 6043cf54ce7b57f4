import { z } from "zod";
import { printToPdf } from "../../../lib/chromium/capture/pdf.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { fileSaver } from "../../reply/save-file.ts";
import { overwrite, path } from "./arguments.ts";

/** In inches. */
const PAPERS = { letter: [8.5, 11], legal: [8.5, 14], a4: [8.27, 11.69], a3: [11.69, 16.54] } as const;

export const pdf = definePageTool({
  name: "browser_pdf",
  toolset: "inspect",
  description: "Print the page to a PDF file.",
  example: "invoice.pdf --paper a4",
  positional: ["path"],
  waitMs: 60_000,
  input: {
    path,
    paper: z.enum(["letter", "legal", "a4", "a3"]).optional().describe("By default the page's own size, or letter"),
    landscape: z.boolean().default(false),
  },
  unlisted: { background: z.boolean().default(true).describe("Print background colours and images"), overwrite },
  async run({ caller, tab, session, deadline }, { paper, landscape, background, ...destination }) {
    refuseUnlessWeb(tab);
    const save = fileSaver({ session, caller }, destination, "page.pdf");
    const [paperWidth, paperHeight] = PAPERS[paper ?? "letter"];
    const layout = {
      paperWidth,
      paperHeight,
      landscape,
      printBackground: background,
      preferCSSPageSize: paper === undefined,
    };
    const file = await printToPdf(tab, layout, deadline);
    return {
      path: save({ pdf: file }),
      pages: file.toString("latin1").match(/\/Type \/Page\b/g)?.length,
      bytes: file.length,
    };
  },
});
