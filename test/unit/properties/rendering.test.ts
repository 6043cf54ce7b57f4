import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parse } from "yaml";
import { toMarkdown } from "../../../lib/markup/markdown.ts";
import { CLOSE, MIDDLE, OPEN, REF, regionEnd, regionStart, TARGET_DIRECTIVE } from "../../../lib/markup/markers.ts";
import { arrange, withoutDirectives } from "../../../lib/markup/paging.ts";
import { SecretStore } from "../../../lib/secrets/store.ts";
import { render } from "../../../mcp/reply/render.ts";
import { Cursors } from "../../../mcp/session/cursors.ts";
import { holds, textOf } from "./holds.ts";

const words = textOf(["[", "]", "(", ")", "\\", "](", "e7", "button e7", "[Pay](e7)", "word", " ", "😀"], 8);
const control = fc.record({ name: words, role: fc.constantFrom("", "button ") });

/** The controls that a reader finds, who takes a backslash as Markdown does. */
function controlsIn(markdown) {
  const found = markdown.matchAll(/\\.|\[((?:\\.|[^[\]\\])*)\]\((?:\w+ )?(e\d+)\)/gu);
  return [...found].flatMap(([, name, ref]) => (ref ? [{ name: name.replace(/\\(.)/gu, "$1"), ref }] : []));
}

test("page text can neither forge a control, nor hide or rename one", async () => {
  await holds(
    fc.property(fc.array(fc.tuple(words, control), { maxLength: 3 }), words, (parts, tail) => {
      const marked = parts.map(
        ([text, { name, role }], id) => `${text}${OPEN}${name}${MIDDLE}${role}${REF}${id}${REF}${CLOSE}`,
      );
      const markdown = toMarkdown(marked.join("") + tail, (id) => `e10${id}`);
      expect(controlsIn(markdown), markdown).toEqual(parts.map(([, { name }], id) => ({ name, ref: `e10${id}` })));
    }),
    2000,
  );
});

test("page text cannot forge a key of the reply, which is well-formed", async () => {
  const text = textOf([
    "\n",
    "error: x",
    "cursor: c1",
    "---",
    "...",
    " ",
    "\t",
    "#",
    "|",
    '"',
    "'",
    "\\",
    "\ud83d",
    "é",
  ]);
  await holds(
    fc.property(text, text, (title, page) => {
      const yaml = render({ title, page, next: "end" });
      expect(yaml.isWellFormed()).toBe(true);
      expect(parse(yaml)).toEqual({ title: title.toWellFormed(), page: page.toWellFormed(), next: "end" });
    }),
    1000,
  );
});

test("following cursors yields everything exactly once, in parts that fit and split no character", async () => {
  const line = textOf(["word ", "x".repeat(90), "😀".repeat(40), "[Pay now](button e7) ", "\\[", "["], 20);
  await holds(
    fc.property(fc.array(line, { maxLength: 15 }), fc.integer({ min: 200, max: 700 }), (lines, maxChars) => {
      let number = 0;
      const cursors = new Cursors(() => ++number, new SecretStore());
      const parts = [cursors.start("page", lines, maxChars, String)];
      while (parts.at(-1).cursor) parts.push(cursors.next(parts.at(-1).cursor, maxChars));
      for (const { page } of parts) expect([page.length <= maxChars, page.isWellFormed()]).toEqual([true, true]);
      expect(parts.map(({ page }) => page.replaceAll("\n", "")).join("")).toBe(lines.join(""));
      if (parts[1]) expect(cursors.next(parts[0].cursor, maxChars).page).toBe(parts[1].page);
    }),
  );
});

test("putting the useful part first keeps every line, once", async () => {
  const { block } = fc.letrec((tie) => ({
    block: fc.array(fc.oneof({ maxDepth: 3 }, tie("line"), tie("region")), { maxLength: 4 }).map((all) => all.flat()),
    line: fc.oneof(fc.constant(TARGET_DIRECTIVE), textOf(["# ", "word ", "x".repeat(50)], 4)),
    region: fc
      .tuple(fc.constantFrom("modal", "main"), tie("block"))
      .map(([region, inner]) => [regionStart(region), ...inner, regionEnd(region)]),
  }));
  await holds(
    fc.property(block, (lines) => {
      expect(arrange(lines, 200).sort()).toEqual(withoutDirectives(lines).sort());
    }),
  );
});
