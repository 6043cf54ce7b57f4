import { expect, test } from "bun:test";
import { Refs } from "../../lib/tab/refs.ts";

function setUp(highest = 0) {
  let number = highest;
  const refs = new Refs(() => ++number, highest);
  const worlds = [{ key: 1 }, { key: 2 }];
  for (const world of worlds) refs.addWorld(world);
  return { refs, worlds };
}

const codeOf = (refs, ref) => {
  try {
    return refs.element(ref);
  } catch (error) {
    return error.code;
  }
};

test("an element gets its ref when it is first shown, and keeps it", () => {
  const { refs, worlds } = setUp();
  expect(["2.7", "1.7", "2.7"].map(refs.refOf)).toEqual(["e1", "e2", "e1"]);
  expect(refs.element("e2")).toEqual({ world: worlds[0], id: 7 });
});

test("a ref of a document that has gone, or of an earlier daemon, is stale, and one never given is not found", () => {
  const { refs, worlds } = setUp(10);
  const [gone, kept] = ["1.1", "2.1"].map(refs.refOf);
  refs.dropWorld(worlds[0]);
  expect([gone, "e3", "e13", kept].map((ref) => codeOf(refs, ref))).toEqual([
    "stale_ref",
    "stale_ref",
    "not_found",
    { world: worlds[1], id: 1 },
  ]);
});

test("an element is data to code, and Markdown in a reply", () => {
  const element = setUp().refs.describe({
    markedId: "1.4",
    role: "button",
    name: "Save [all]",
    states: "",
    row: "Lamp",
  });
  expect(element).toMatchObject({ ref: "e1", role: "button", name: "Save [all]" });
  expect(JSON.parse(JSON.stringify(element))).toBe('[Save \\[all\\]](button e1) of "Lamp"');
});
