import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { launchChrome } from "../../lib/chromium/launch/launch.ts";
import { scratchFolder, TEST_CHROME } from "./scratch.ts";
import { html, startSite, until } from "./site.ts";

/** In every cookie's value, so that a test can show that no output holds one. */
export const SECRET = "s3cr3t";

/** A shop on shop.test whose account page knows Ada only by her two cookies. evilshop.test sets one of its own. */
export function startShop() {
  const site = startSite();
  const redirect = (location, cookies) =>
    new Response(null, { status: 303, headers: [["location", location], ...cookies.map((c) => ["set-cookie", c])] });
  site.route("/login", (request) =>
    request.method === "POST"
      ? redirect(site.url("/track", "evilshop.test"), [
          `sid=${SECRET}-session; Path=/; HttpOnly; SameSite=Lax`,
          `remember=${SECRET}-ada; Path=/; Domain=shop.test; Max-Age=86400`,
        ])
      : `<title>Sign in</title><form method=post><input name=user value=ada><button>Sign in</button></form>`,
  );
  site.route("/track", () => redirect(site.url("/account", "shop.test"), [`spy=${SECRET}-spy; Max-Age=86400`]));
  site.route("/order", "Ordered");
  const isSignedIn = (headers) =>
    [`sid=${SECRET}-session`, `remember=${SECRET}-ada`].every((cookie) => headers.get("cookie")?.includes(cookie));
  site.route("/account", ({ headers }) =>
    isSignedIn(headers)
      ? `<title>Account</title><meta name=viewport content="width=device-width"><h1>Signed in as Ada</h1>
        <label>Item <input id=item></label> <button id=order>Order</button> <p id=result></p>
        <script>order.onclick = async () => {
          const reply = await fetch("/order", { method: "POST", body: item.value });
          result.textContent = reply.ok ? "Ordered: " + item.value : "Refused";
        }</script>`
      : html("<title>Account</title><h1>Signed out</h1>", { status: 401 }),
  );
  return { ...site, isSignedIn, login: site.url("/login", "shop.test"), account: site.url("/account", "shop.test") };
}

/** Opens the sign-in form in a running browser and submits it. */
export async function signIn(connection, shop) {
  const visits = shop.received("/account").length;
  const { targetId } = await connection.root.send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await connection.root.send("Target.attachToTarget", { targetId, flatten: true });
  const page = connection.session(sessionId);
  await page.send("Page.navigate", { url: shop.login });
  const submit = () =>
    page.send("Runtime.evaluate", { expression: "document.forms[0]?.submit() ?? document.forms.length" });
  await until(async () => (await submit()).result.value);
  await until(() => shop.received("/account").length > visits);
}

/** Runs the everyday Chromium of `env`'s user, on its profile "Profile 1", which is called Work. */
export async function openEverydayChrome(env) {
  const userDataDir = join(
    env.HOME,
    process.platform === "darwin" ? "Library/Application Support/Chromium" : ".config/chromium",
  );
  mkdirSync(join(userDataDir, "Profile 1"), { recursive: true });
  const profile = {
    last_used: "Profile 1",
    info_cache: { "Profile 1": { name: "Work", is_using_default_name: false } },
  };
  writeFileSync(join(userDataDir, "Local State"), JSON.stringify({ profile }));
  writeFileSync(join(userDataDir, "Profile 1", "Preferences"), JSON.stringify({ profile: { name: "Work" } }));
  // lattices refuses to start a browser on its own user's everyday folder, so this one is another user's.
  const desktop = { ...currentDesktop(env), home: scratchFolder() };
  const extraArguments = ["--profile-directory=Profile 1"];
  using deadline = new Deadline(30_000);
  const options = { executable: TEST_CHROME, desktop, headless: true, userDataDir, extraArguments };
  return { userDataDir, ...(await launchChrome(options, deadline)) };
}

/** Signs that Chromium in to the shop, adds any further cookies, quits it and returns its user-data folder. */
export async function makeSourceProfile(env, shop, cookies = []) {
  const chrome = await openEverydayChrome(env);
  try {
    await signIn(chrome.connection, shop);
    await chrome.connection.root.send("Storage.setCookies", { cookies });
  } finally {
    await chrome.close();
  }
  return chrome.userDataDir;
}

/** The content and time of every file below a folder. Chromium's crash reporter uses this folder whatever it is told. */
export function fingerprint(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((path) => !path.startsWith("Crash Reports"));
  return Object.fromEntries(
    files.map((path) => {
      const stat = lstatSync(join(folder, path));
      const hash =
        stat.isFile() &&
        createHash("sha256")
          .update(readFileSync(join(folder, path)))
          .digest("hex");
      return [path, `${hash} ${stat.mtimeMs}`];
    }),
  );
}
