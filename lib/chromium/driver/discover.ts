import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import type { Discovery } from "../../injected/read/discovered.ts";
import type { World } from "../../tab/world.ts";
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
export async function discover(world: World, whole: boolean): Promise<void> {
  const { session } = world;
  // Forgetting costs no more than handing some nodes over again.
  if (world.discovered.size > MAX_REMEMBERED) world.discovered.clear();
  const objectGroup = `lattices-${++lastGroup}`;
  let holdsHandles = false;
  const inspect = async (): Promise<Found[]> => {
    const { objectId } = await world.invoke("(whole) => lattices.uninspected(whole)", [{ value: whole }], objectGroup);
    if (!objectId) return [];
    holdsHandles = true;
    const found = await Promise.all([
      listeningElements(world, objectId, objectGroup),
      closedRoots(world, objectId),
    ]).catch(ignore);
    return found?.flat() ?? [];
  };
  try {
    const all = (await Promise.all([frameOwners(world), inspect()])).flat();
    const fresh = all.values().filter(({ backendNodeId, discovery }) => {
      const key = `${discovery.kind} ${backendNodeId} ${"frameId" in discovery ? discovery.frameId : ""}`;
      return !world.discovered.has(key) && world.discovered.add(key);
    });
    const resolved = await Promise.all(
      fresh.take(MAX_DISCOVERIES).map(async ({ backendNodeId, discovery }) => {
        holdsHandles = true;
        const request = { backendNodeId, executionContextId: world.context.id, objectGroup };
        const objectId = (await session.send("DOM.resolveNode", request).catch(ignore))?.object.objectId;
        return objectId ? [{ objectId, discovery }] : [];
      }),
    );
    const nodes = resolved.flat();
    if (nodes.length === 0) return;
    const args = [{ value: nodes.map(({ discovery }) => discovery) }, ...nodes.map(({ objectId }) => ({ objectId }))];
    await world.invoke("(...found) => lattices.adopt(...found)", args);
  } finally {
    if (holdsHandles) session.send("Runtime.releaseObjectGroup", { objectGroup }).catch(ignore);
  }
}

async function frameOwners({ tab, frame, session, discovered }: World): Promise<Found[]> {
  const children = tab.frames.childrenOf(frame).filter(({ id }) => !discovered.has(id));
  const owners = await Promise.all(
    children.map(async ({ id: frameId }): Promise<Found[]> => {
      const owner = await session.send("DOM.getFrameOwner", { frameId }).catch(ignore);
      if (owner) discovered.add(frameId);
      return owner ? [{ backendNodeId: owner.backendNodeId, discovery: { kind: "frame", frameId } }] : [];
    }),
  );
  return owners.flat();
}

/** Asked for listeners through a handle from an isolated world, Chrome corrupts the page's heap and later crashes. */
async function pagesHandle({ session }: World, backendNodeId: number, objectGroup: string): Promise<string> {
  return (await session.send("DOM.resolveNode", { backendNodeId, objectGroup })).object.objectId ?? "";
}

async function listenersBelow({ session }: World, objectId: string): Promise<Protocol.DOMDebugger.EventListener[]> {
  return (await session.send("DOMDebugger.getEventListeners", { objectId, depth: -1, pierce: true })).listeners;
}

/** Piercing enters frames too, and a frame's node that is first met from outside keeps the wrong prototypes for good. */
async function nodesInFrames(world: World, objectGroup: string): Promise<Set<number | undefined>> {
  const { session, tab, frame } = world;
  const inFrames = tab.frames.childrenOf(frame).map(async ({ id: frameId }) => {
    const { backendNodeId } = await session.send("DOM.getFrameOwner", { frameId });
    const { contentDocument } = (await session.send("DOM.describeNode", { backendNodeId, depth: 0 })).node;
    return contentDocument
      ? listenersBelow(world, await pagesHandle(world, contentDocument.backendNodeId, objectGroup))
      : [];
  });
  const listeners = await Promise.all(inFrames.map((found) => found.catch(() => [])));
  return new Set(listeners.flat().map(({ backendNodeId }) => backendNodeId));
}

async function listeningElements(world: World, objectId: string, objectGroup: string): Promise<Found[]> {
  const { node } = await world.session.send("DOM.describeNode", { objectId, depth: 0 });
  const handle = await pagesHandle(world, node.backendNodeId, objectGroup);
  const listeners = await listenersBelow(world, handle);
  if (showsReact(listeners)) world.discovered.add("react");
  const handlers = world.discovered.has("react") ? await reactHandlers(world.session, handle) : [];
  const foreign = listeners.length ? await nodesInFrames(world, objectGroup) : undefined;
  return [...listeners, ...handlers.map((backendNodeId) => ({ type: "click", backendNodeId }))].flatMap(
    ({ type, backendNodeId }): Found[] => {
      const kind = CLICK_EVENTS.has(type) ? "listener" : HOVER_EVENTS.has(type) ? "hover" : undefined;
      return kind && backendNodeId && !foreign?.has(backendNodeId) ? [{ backendNodeId, discovery: { kind } }] : [];
    },
  );
}

async function closedRoots({ session }: World, objectId: string): Promise<Found[]> {
  // Markup is much cheaper to fetch than the tree, and nearly always shows that there is none.
  const { outerHTML } = await session.send("DOM.getOuterHTML", { objectId, includeShadowDOM: true });
  if (!outerHTML.includes('shadowrootmode="closed"')) return [];
  const found: Found[] = [];
  // Chrome cannot send a very deep tree in one answer.
  const fetchBelow = async (from: Protocol.DOM.DescribeNodeRequest): Promise<void> => {
    const { node: top } = await session.send("DOM.describeNode", { ...from, depth: 40, pierce: true });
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
export async function listensForKeys({ world, id }: { world: World; id: number }): Promise<boolean> {
  const { session } = world;
  const objectGroup = `lattices-${++lastGroup}`;
  try {
    const { objectId } = await world.invoke("(id) => lattices.elements.byId(id)", [{ value: id }], objectGroup);
    const { node } = await session.send("DOM.describeNode", { objectId, depth: 0 });
    const listeners = await listenersBelow(world, await pagesHandle(world, node.backendNodeId, objectGroup));
    return listeners.some(({ type }) => type === "keydown" || type === "keypress");
  } finally {
    session.send("Runtime.releaseObjectGroup", { objectGroup }).catch(ignore);
  }
}
