import { afterAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { newUser, ROOT } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";

const user = newUser();
const metadataIn = (folder) => JSON.parse(readFileSync(join(folder, "lattices.json"), "utf8"));
afterAll(user.stop);

test("commands that set up one identity at once all take effect", async () => {
  for (let round = 0; round < 15; round++) {
    const changes = [["--url", "b.test"], ["--allow", "a.test"], ["--no-companion"], ["--url", "b.test"]];
    const results = await Promise.all(
      changes.map((flags) => user.cli(["browser", "profile", "setup", `w${round}`, ...flags])),
    );
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    expect(metadataIn(join(user.home, ".lattices/profiles", `w${round}`))).toMatchObject({
      allow: ["a.test"],
      startPage: "http://b.test/",
      companion: false,
      madeByLattices: true,
    });
  }
});

test("of many changes from several processes, none is lost", async () => {
  const folder = join(scratchFolder(), "w");
  const script = `const { updateMetadata } = await import(${JSON.stringify(join(ROOT, "profiles/identity/identity.ts"))});
    for (let n = 0; n < 50; n++)
      updateMetadata(${JSON.stringify({ name: "w", folder })}, ({ allow = [] }) => ({ allow: [...allow, "a.test"] }));`;
  const writers = Array.from({ length: 4 }, () => Bun.spawn([process.execPath, "-e", script]).exited);
  expect(await Promise.all(writers)).toEqual([0, 0, 0, 0]);
  expect(metadataIn(folder).allow).toHaveLength(200);
});
