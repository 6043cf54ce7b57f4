import { z } from "zod";
import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import type { Tab } from "../../../lib/tab/tab.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { fileSaver } from "../../reply/save-file.ts";
import { overwrite, path } from "./arguments.ts";

/** In inches. */
const PAPERS = { letter: [8.5, 11], legal: [8.5, 14], a4: [8.27, 11.69], a3: [11.69, 16.54] } as const;
const MAX_BYTES = 200_000_000;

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
    const { stream = "" } = await tab.ask(deadline, () =>
      tab.session.sendUnbounded("Page.printToPDF", {
        paperWidth,
        paperHeight,
        landscape,
        printBackground: background,
        preferCSSPageSize: paper === undefined,
        transferMode: "ReturnAsStream",
      }),
    );
    const file = await readStream(tab, stream, deadline);
    return { path: save(file), pages: file.toString("latin1").match(/\/Type \/Page\b/g)?.length, bytes: file.length };
  },
});

async function readStream({ session }: Tab, handle: string, deadline: Deadline): Promise<Buffer> {
  const chunks: Buffer[] = [];
  try {
    for (let size = 0; size <= MAX_BYTES; ) {
      const { data, base64Encoded, eof } = await deadline.race(session.send("IO.read", { handle, size: 1 << 22 }));
      const chunk = Buffer.from(data, base64Encoded ? "base64" : "utf8");
      chunks.push(chunk);
      size += chunk.length;
      if (eof) return Buffer.concat(chunks);
    }
  } finally {
    session.send("IO.close", { handle }).catch(ignore);
  }
  throw new Failure(
    "limit_exceeded",
    `The PDF is over ${MAX_BYTES / 1e6} MB.`,
    "Print a shorter page, or pass background: false.",
  );
}
