import type { Action } from "../../actions/action.ts";
import { navigate } from "../../actions/navigate.ts";
import { Failure, ignore } from "../../base/failure.ts";
import { shorten, withoutPayload } from "../../base/text.ts";
import type { RequestHandler } from "../network/interceptor.ts";
import type { ChromiumTab } from "../tab.ts";

/**
 * Downloads what Chrome would show, such as a PDF. It is a navigation whose answer is marked as an attachment, so it
 * carries the same cookies and meets the same rules as any other, and the page stays.
 */
export async function saveAs(action: Action<ChromiumTab>, url: string): Promise<void> {
  const { tab, deadline } = action;
  if (url.startsWith("blob:")) {
    const world = await tab.mainWorld(deadline);
    return action.input(() => world.send("saveUrl", url));
  }
  let problem: string | undefined;
  const handler: RequestHandler = {
    pattern: { resourceType: "Document", requestStage: "Response" },
    handle({ frameId, responseStatusCode: status = 0, responseErrorReason, responseHeaders = [] }) {
      if (frameId !== tab.targetId || (status >= 300 && status < 400)) return undefined;
      if (status !== 200) {
        problem = responseErrorReason ?? `status ${status}`;
        return { fail: "Aborted" };
      }
      const given = responseHeaders.find(({ name }) => /^content-disposition$/i.test(name));
      const value = `attachment;${given?.value.replace(/^[^;=]*(?:;|$)/, "") ?? ""}`;
      return {
        responseHeaders: [...responseHeaders.filter((one) => one !== given), { name: "Content-Disposition", value }],
      };
    },
  };
  try {
    await tab.race(deadline, () => tab.interceptor.set("saving", handler));
    // With its fragment, the page's own address would only scroll.
    await navigate(action, url.replace(/#.*/s, ""));
  } catch (error) {
    if (!problem) throw error;
    const message = `${shorten(withoutPayload(url), 200)} could not be saved: ${problem}.`;
    throw new Failure("navigation_failed", message, "Check the address, and whether it needs a sign-in.");
  } finally {
    tab.interceptor.set("saving", undefined).catch(ignore);
  }
}
