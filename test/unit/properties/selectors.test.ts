import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { sharedUser } from "../../support/lattices.ts";
import { startSite } from "../../support/site.ts";
import { holds, textOf } from "./holds.ts";

const PIECES = ['"', "'", "\\", ">>>", " ", "]", "`", "a", "é", ")", ","];
const values = [...new Set(await fc.sample(textOf(PIECES, 5), { seed: 7, numRuns: 80 }))].filter(Boolean);

const escaped = (value, special) => value.replace(special, "\\$&");
const SPELLINGS = [
  (value) => `[title="${escaped(value, /["\\]/g)}"]`,
  (value) => `[title='${escaped(value, /['\\]/g)}']`,
  (value) => `[title=${escaped(value, /[^a-zé]/g)}]`,
];

test("any value, quoted in any way, stays text on both sides of >>>", async () => {
  const script = `for (const [index, title] of ${JSON.stringify(values)}.entries()) {
    const host = Object.assign(document.body.appendChild(document.createElement("div")), { title });
    const inner = Object.assign(document.createElement("p"), { title, textContent: "Found " + index + "." });
    host.attachShadow({ mode: "open" }).append(inner);
  }`;
  const agent = await sharedUser().connect();
  await agent.call("open", { url: startSite().page(`<body><script>${script}</script>`) });
  const spelling = fc.constantFrom(...SPELLINGS);
  await holds(
    fc.property(fc.nat(values.length - 1), spelling, spelling, async (index, outer, inner) => {
      const selector = `div${outer(values[index])} >>> p${inner(values[index])}`;
      expect((await agent.call("snapshot", { selector })).page).toBe(`Found ${index}.\n`);
    }),
    80,
  );
  await holds(
    fc.property(textOf([...PIECES, "[", "div", ":not(", "*"]), async (selector) => {
      const { error } = await agent.attempt("query", { selector });
      expect([undefined, "invalid_argument", "not_found"]).toContain(error);
    }),
    80,
  );
  await agent.close();
});
