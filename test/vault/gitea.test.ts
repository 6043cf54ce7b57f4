import { expect, test } from "bun:test";
import { NO_GITEA, startGitea } from "../support/gitea.ts";
import { newUser } from "../support/lattices.ts";
import { addSecret, secretOf } from "../support/vault.ts";

test.skipIf(NO_GITEA)("a real Gitea accepts the vault's code after the password", async () => {
  const password = "c0rrect h0rse-Zq7";
  const gitea = await startGitea();
  await gitea.addUser("ada", password);
  const user = newUser({ SEED: await gitea.enrolTotp("ada", password) });
  await addSecret(user, "code", ["--totp", "--env", "SEED"]);

  const { get, submit } = gitea.visitor();
  const asked = await submit("/user/login", { user_name: "ada", password });
  expect(asked.headers.get("location")).toBe("/user/two_factor");
  await submit("/user/two_factor", { passcode: await secretOf(user, "code") });
  expect(await (await get("/user/settings")).text()).toContain('value="ada"');
});
