import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { Failure, ignore } from "../../base/failure.ts";
import type { ChromiumTab } from "../tab.ts";
import { withSecretsConcealed } from "./conceal.ts";

const MAX_BYTES = 200_000_000;

export async function printToPdf(
  tab: ChromiumTab,
  options: Protocol.Page.PrintToPDFRequest,
  deadline: Deadline,
): Promise<Buffer> {
  const { stream = "" } = await withSecretsConcealed(tab, "text", deadline, () =>
    tab.race(deadline, () => tab.cdp.sendUnbounded("Page.printToPDF", { ...options, transferMode: "ReturnAsStream" })),
  );
  return readStream(tab, stream, deadline);
}

async function readStream({ cdp }: ChromiumTab, handle: string, deadline: Deadline): Promise<Buffer> {
  const chunks: Buffer[] = [];
  try {
    for (let size = 0; size <= MAX_BYTES; ) {
      const { data, base64Encoded, eof } = await deadline.race(cdp.send("IO.read", { handle, size: 1 << 22 }));
      const chunk = Buffer.from(data, base64Encoded ? "base64" : "utf8");
      chunks.push(chunk);
      size += chunk.length;
      if (eof) return Buffer.concat(chunks);
    }
  } finally {
    cdp.send("IO.close", { handle }).catch(ignore);
  }
  throw new Failure(
    "limit_exceeded",
    `The PDF is over ${MAX_BYTES / 1e6} MB.`,
    "Print a shorter page, or pass background: false.",
  );
}
