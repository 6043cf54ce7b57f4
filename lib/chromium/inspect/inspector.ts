import type { Deadline } from "../../base/deadline.ts";
import inspectorSource from "../../generated/inspector.bundle.txt" with { type: "text" };
import type { Inspector } from "../../injected/inspect/inspector.entry.ts";
import type { World } from "../../tab/world.ts";

/** Runs a script of ours in a document's isolated world, unless it has run there. */
export async function loadOnce(world: World, name: string, source: string, deadline: Deadline): Promise<void> {
  if (world.discovered.has(name)) return;
  // The first call also tells the world which document it is, which labels need.
  await world.call(deadline, "title");
  await world.tab.ask(deadline, () => world.invoke(`function () {${source}\n}`, []));
  world.discovered.add(name);
}

/** Calls a function of `lib/page/inspect/inspector.entry.ts`. */
export async function callInspector<M extends keyof Inspector>(
  world: World,
  deadline: Deadline,
  method: M,
  ...args: Parameters<Inspector[M]>
): Promise<Awaited<ReturnType<Inspector[M]>>> {
  await loadOnce(world, "inspector", inspectorSource, deadline);
  const source = "async (method, args) => JSON.stringify({ result: await latticesInspector[method](...args) })";
  const { value } = await world.tab.ask(deadline, () =>
    world.invoke(source, [{ value: method }, { value: args }], undefined, "sendUnbounded"),
  );
  return JSON.parse(value as string).result;
}
