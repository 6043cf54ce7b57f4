import { expect, test } from "bun:test";
import { runMainJob } from "../support/main-job.ts";

test("the main job, over the pipe", async () => {
  const info = await runMainJob();
  expect(info).toMatchObject({ profile: "work", state: "driven", seeds: [{ domain: "shop.test", cookies: 2 }] });
  expect(info).not.toHaveProperty("debugPort");
});

test("the main job, over a debugging port", async () => {
  expect((await runMainJob({ args: ["--debug-port"] })).debugPort).toBeGreaterThan(0);
});
