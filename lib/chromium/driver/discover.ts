import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import type { Discovery } from "../../page-api/types.ts";
import type { IsolatedContext } from "./context.ts";
import { reactHandlers, showsReact } from "./react-handlers.ts";

const CLICK_EVENTS = new Set(["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"]);
const HOVER_EVENTS = new Set(["mouseenter", "mouseover"]);
const MAX_DISCOVERIES = 20_000;
const MAX_REMEMBERED = 200_000;

interface Found {
  backendNodeId: number;
  discovery: Discovery;
}

let lastGroup = 0;

/**
 * Hands our world what only the debugger can see: closed shadow roots, elements with listeners, and which frame each
 * iframe shows. Unless `whole`, it looks only where elements have been added.
 */
export async function discover(context: IsolatedContext, frameIds: string[], whole: boolean): Promise<void> {
  const { cdp } = context;
  // Forgetting costs no more than handing some nodes over again.
  if (context.given.size > MAX_REMEMBERED) context.given.clear();
  const objectGroup = `lattices-${++lastGroup}`;
  let holdsHandles = false;
  const inspect = async (): Promise<Found[]> => {
    const { objectId } = await context.invoke(
      "(whole) => lattices.uninspected(whole)",
      [{ value: whole }],
      objectGroup,
    );
    if (!objectId) return [];
    holdsHandles = true;
    const found = await Promise.all([
      listeningElements(context, frameIds, objectId, objectGroup),
      closedRoots(context, objectId),
    ]).catch(ignore);
    return found?.flat() ?? [];
  };
  try {
    const all = (await Promise.all([frameOwners(context, frameIds), inspect()])).flat();
    const fresh = all.values().filter(({ backendNodeId, discovery }) => {
      const key = `${discovery.kind} ${backendNodeId} ${"frameId" in discovery ? discovery.frameId : ""}`;
      return !context.given.has(key) && context.given.add(key);
    });
    const resolved = await Promise.all(
      fresh.take(MAX_DISCOVERIES).map(async ({ backendNodeId, discovery }) => {
        holdsHandles = true;
        const request = { backendNodeId, executionContextId: context.id, objectGroup };
        const objectId = (await cdp.send("DOM.resolveNode", request).catch(ignore))?.object.objectId;
        return objectId ? [{ objectId, discovery }] : [];
      }),
    );
    const nodes = resolved.flat();
    if (nodes.length === 0) return;
    const args = [{ value: nodes.map(({ discovery }) => discovery) }, ...nodes.map(({ objectId }) => ({ objectId }))];
    await context.invoke("(...found) => lattices.adopt(...found)", args);
  } finally {
    if (holdsHandles) cdp.send("Runtime.releaseObjectGroup", { objectGroup }).catch(ignore);
  }
}

async function frameOwners({ cdp, given }: IsolatedContext, frameIds: string[]): Promise<Found[]> {
  const children = frameIds.filter((id) => !given.has(id));
  const owners = await Promise.all(
    children.map(async (frameId): Promise<Found[]> => {
      const owner = await cdp.send("DOM.getFrameOwner", { frameId }).catch(ignore);
      if (owner) given.add(frameId);
      return owner ? [{ backendNodeId: owner.backendNodeId, discovery: { kind: "frame", frameId } }] : [];
    }),
  );
  return owners.flat();
}

/** Asked for listeners through a handle from an isolated world, Chrome corrupts the page's heap and later crashes. */
async function mainWorldHandle({ cdp }: IsolatedContext, backendNodeId: number, objectGroup: string): Promise<string> {
  return (await cdp.send("DOM.resolveNode", { backendNodeId, objectGroup })).object.objectId ?? "";
}

async function listenersBelow(
  { cdp }: IsolatedContext,
  objectId: string,
): Promise<Protocol.DOMDebugger.EventListener[]> {
  return (await cdp.send("DOMDebugger.getEventListeners", { objectId, depth: -1, pierce: true })).listeners;
}

/** Piercing enters frames too, and a frame's node that is first met from outside keeps the wrong prototypes for good. */
async function nodesInFrames(
  context: IsolatedContext,
  frameIds: string[],
  objectGroup: string,
): Promise<Set<number | undefined>> {
  const { cdp } = context;
  const inFrames = frameIds.map(async (frameId) => {
    const { backendNodeId } = await cdp.send("DOM.getFrameOwner", { frameId });
    const { contentDocument } = (await cdp.send("DOM.describeNode", { backendNodeId, depth: 0 })).node;
    return contentDocument
      ? listenersBelow(context, await mainWorldHandle(context, contentDocument.backendNodeId, objectGroup))
      : [];
  });
  const listeners = await Promise.all(inFrames.map((found) => found.catch(() => [])));
  return new Set(listeners.flat().map(({ backendNodeId }) => backendNodeId));
}

async function listeningElements(
  context: IsolatedContext,
  frameIds: string[],
  objectId: string,
  objectGroup: string,
): Promise<Found[]> {
  const { node } = await context.cdp.send("DOM.describeNode", { objectId, depth: 0 });
  const handle = await mainWorldHandle(context, node.backendNodeId, objectGroup);
  const listeners = await listenersBelow(context, handle);
  if (showsReact(listeners)) context.given.add("react");
  const handlers = context.given.has("react") ? await reactHandlers(context.cdp, handle) : [];
  const foreign = listeners.length ? await nodesInFrames(context, frameIds, objectGroup) : undefined;
  return [...listeners, ...handlers.map((backendNodeId) => ({ type: "click", backendNodeId }))].flatMap(
    ({ type, backendNodeId }): Found[] => {
      const kind = CLICK_EVENTS.has(type) ? "listener" : HOVER_EVENTS.has(type) ? "hover" : undefined;
      return kind && backendNodeId && !foreign?.has(backendNodeId) ? [{ backendNodeId, discovery: { kind } }] : [];
    },
  );
}

async function closedRoots({ cdp }: IsolatedContext, objectId: string): Promise<Found[]> {
  // Markup is much cheaper to fetch than the tree, and nearly always shows that there is none.
  const { outerHTML } = await cdp.send("DOM.getOuterHTML", { objectId, includeShadowDOM: true });
  if (!outerHTML.includes('shadowrootmode="closed"')) return [];
  const found: Found[] = [];
  // Chrome cannot send a very deep tree in one answer.
  const fetchBelow = async (from: Protocol.DOM.DescribeNodeRequest): Promise<void> => {
    const { node: top } = await cdp.send("DOM.describeNode", { ...from, depth: 40, pierce: true });
    const deeper: Promise<void>[] = [];
    const visit = (node: Protocol.DOM.Node): void => {
      const { backendNodeId, shadowRootType, children, childNodeCount, shadowRoots = [] } = node;
      if (shadowRootType === "user-agent") return;
      if (shadowRootType === "closed") found.push({ backendNodeId, discovery: { kind: "shadow" } });
      if (childNodeCount && !children && node !== top) deeper.push(fetchBelow({ backendNodeId }));
      else [...shadowRoots, ...(children ?? [])].forEach(visit);
    };
    visit(top);
    await Promise.all(deeper);
  };
  await fetchBelow({ objectId });
  return found;
}

/** Whether an element has a key listener of its own. */
export function listensForKeys(context: IsolatedContext, id: number): Promise<boolean> {
  return context.withHandle(id, async (objectId, objectGroup) => {
    const { node } = await context.cdp.send("DOM.describeNode", { objectId, depth: 0 });
    const listeners = await listenersBelow(context, await mainWorldHandle(context, node.backendNodeId, objectGroup));
    return listeners.some(({ type }) => type === "keydown" || type === "keypress");
  });
}
