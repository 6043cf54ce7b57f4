import type { Deadline } from "../../base/deadline.ts";
import inspectorSource from "../../generated/inspector.bundle.txt" with { type: "text" };
import type { InspectorApi } from "../../page-api/inspector.ts";
import type { World } from "../../tab/world.ts";
import { documentOf } from "../driver/document.ts";

/** Runs a script of ours in a document's isolated world, unless it has run there. */
export async function loadOnce(world: World, name: string, source: string, deadline: Deadline): Promise<void> {
  if (documentOf(world).given.has(name)) return;
  // The first call also tells the world which document it is, which labels need.
  await world.call(deadline, "title");
  await world.tab.race(deadline, () => documentOf(world).invoke(`function () {${source}\n}`, []));
  documentOf(world).given.add(name);
}

export async function callInspector<M extends keyof InspectorApi>(
  world: World,
  deadline: Deadline,
  method: M,
  ...args: Parameters<InspectorApi[M]>
): Promise<Awaited<ReturnType<InspectorApi[M]>>> {
  await loadOnce(world, "inspector", inspectorSource, deadline);
  const source = "async (method, args) => JSON.stringify({ result: await latticesInspector[method](...args) })";
  const { value } = await world.tab.race(deadline, () =>
    documentOf(world).invoke(source, [{ value: method }, { value: args }], undefined, "sendUnbounded"),
  );
  return JSON.parse(value as string).result;
}
