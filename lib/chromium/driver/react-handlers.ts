import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../cdp/session.ts";

/** React listens once, at its root. It marks the elements that have `onClick`, but for other handlers only its props tell. */
const FIND = `function () {
  const found = [];
  let props;
  for (const element of this.querySelectorAll("div, span, li, td, tr, p, img, svg")) {
    props ??= Object.keys(element).find((key) => key.startsWith("__reactProps$"));
    const own = props && element[props];
    if (own && !own.onClick && (own.onMouseDown || own.onPointerDown || own.onMouseUp || own.onDoubleClick || own.onContextMenu || own.onMouseEnter)) found.push(element);
  }
  return found.slice(0, 500);
}`;

/** React's root listens for every event that there is, and hardly anything else does for this one. */
export function showsReact(listeners: Protocol.DOMDebugger.EventListener[]): boolean {
  return listeners.some(({ type }) => type === "lostpointercapture");
}

/** The backend ids of such elements below a node, given by its handle in the page's own world. */
export async function reactHandlers(cdp: CdpSession, objectId: string): Promise<number[]> {
  const { result, exceptionDetails } = await cdp.send("Runtime.callFunctionOn", {
    functionDeclaration: FIND,
    objectId,
    silent: true,
  });
  if (exceptionDetails || !result.objectId || result.description === "Array(0)") return [];
  const { result: items } = await cdp.send("Runtime.getProperties", {
    objectId: result.objectId,
    ownProperties: true,
  });
  const nodes = items
    .filter(({ value }) => value?.subtype === "node")
    .map(({ value }) => cdp.send("DOM.describeNode", { objectId: value?.objectId, depth: 0 }));
  return (await Promise.all(nodes)).map(({ node }) => node.backendNodeId);
}
