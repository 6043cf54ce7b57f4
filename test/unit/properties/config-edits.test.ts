import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { parse } from "yaml";
import { editConfig } from "../../../lib/settings/edit.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { holds } from "./holds.ts";

/** Ways to write each setting. A comment may stand at each §, and on a line of its own wherever a ¶ is. */
const SPELLINGS = [
  ["eval_mode: readonly§", "eval_mode:§", "eval_mode:§\n  disabled§", "? eval_mode§¶\n: readonly§", "eval_mode: ~§"],
  ["profile: 'work #1'§", "profile: >-§\n  work", "profile: two\n  words§", 'profile: "two\n\n  lines"§'],
  [
    "upload_roots:§",
    "upload_roots: /a§",
    "upload_roots: []§",
    "upload_roots: [§¶\n  ]§",
    "upload_roots: [/a,§¶\n  /b§¶\n  ]§",
    "upload_roots:§¶\n  - /a§¶\n  -§\n    /b§",
    "upload_roots:§¶\n- /a§",
  ],
  [
    "browser:§",
    "browser: {}§",
    "browser:§¶\n  claude:§¶\n  codex:§",
    "browser:§¶\n    codex:§¶\n        enabled: false§¶\n        policy: auto§",
    "browser: {§¶\n  codex: {enabled: true,§¶\n    policy: auto},§¶\n  claude: null§\n  }§",
  ],
];
const CHANGES = [
  { action: "set", key: "eval_mode", value: "readwrite" },
  { action: "set", key: "profile", value: "home" },
  { action: "set", key: "browser.codex.enabled", value: "true" },
  { action: "set", key: "browser.claude.policy", value: "auto" },
  { action: "set", key: "upload_roots", value: "/c #d" },
  { action: "unset", key: "upload_roots", value: "/a" },
  ...["eval_mode", "profile", "upload_roots", "browser.codex.enabled", "browser.codex.policy"].map((key) => ({
    action: "unset",
    key,
  })),
];

const files = fc
  .record({
    start: fc.constantFrom("", "¶\n---§"),
    settings: fc
      .tuple(...SPELLINGS.map((spellings) => fc.constantFrom(...spellings)))
      .chain((all) => fc.shuffledSubarray(all)),
    choices: fc.array(fc.nat(7), { minLength: 60, maxLength: 60 }),
    lineEnd: fc.constantFrom("\n", "\r\n"),
    end: fc.constantFrom("", "\n"),
    mark: fc.constantFrom("", "\ufeff"),
  })
  .map(({ start, settings, choices, lineEnd, end, mark }) => {
    let count = 0;
    const text = [start, ...settings]
      .join("¶\n")
      .concat("¶", end)
      .replace(/[§¶]/g, (place) => {
        const choice = choices[count++ % choices.length];
        const note = choice === 7 ? "# note: same" : `# note: ${count}`;
        if (place === "§") return choice > 3 ? ` ${note}` : "";
        return ["", "", "", "\n", `\n${note}`, `\n\n${note}\n`, `\n ${note}`, `\n${note}\n${note}`][choice];
      });
    return mark + text.replace(/^\n/, "").replaceAll("\n", lineEnd);
  });

const notesIn = (text) => (text.match(/# note: \w+/g) ?? []).sort();

/** The settings that have a value, by their dotted keys. */
function flat(value, path = []) {
  if (value === null || value === undefined) return {};
  if (path[0] === "upload_roots") return value.length ? { upload_roots: [value].flat() } : {};
  if (typeof value !== "object") return { [path.join(".")]: value };
  return Object.assign({}, ...Object.entries(value).map(([key, inner]) => flat(inner, [...path, key])));
}

function changed(settings, { action, key, value }) {
  if (key !== "upload_roots" || !value) return flat({ ...settings, [key]: value && parse(value) });
  const folders = new Set(settings.upload_roots);
  if (action === "set") folders.add(value);
  else folders.delete(value);
  return flat({ ...settings, upload_roots: [...folders] });
}

test("an edit changes its own setting, and keeps every comment once", async () => {
  const home = scratchFolder();
  const path = join(home, "config.yaml");
  const changes = fc.array(fc.constantFrom(...CHANGES), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(files, changes, async (before, all) => {
    writeFileSync(path, before);
    let expected = flat(parse(before.replace("\ufeff", "")));
    for (const change of all) {
      if (change.value === "/a" && !expected.upload_roots?.includes("/a")) continue;
      await editConfig(home, [change]);
      expected = changed(expected, change);
      const after = readFileSync(path, "utf8").replace("\ufeff", "");
      expect([notesIn(after), flat(parse(after))], after).toEqual([notesIn(before), expected]);
    }
  });
  await holds(property);
});

test("edits that one process makes at the same time all land", async () => {
  const home = scratchFolder();
  const folders = [..."abcdef"].map((name) => `/${name}`);
  await Promise.all(folders.map((value) => editConfig(home, [{ action: "set", key: "upload_roots", value }])));
  expect(parse(readFileSync(join(home, "config.yaml"), "utf8")).upload_roots.sort()).toEqual(folders);
});
