import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { endsWithin } from "../../lib/base/deadline.ts";
import { newUser } from "../support/lattices.ts";
import {
  allEnded,
  browsersOf,
  chromeProcesses,
  daemonPid,
  familyOf,
  freePort,
  isAlive,
  renderersOf,
  residentBytes,
  signal,
} from "../support/processes.ts";
import { cleanUp } from "../support/scratch.ts";
import { html, startSite } from "../support/site.ts";

/** Mixed calls from several sessions, with faults. docs/reliability.md has the method. */

const { values: flags } = parseArgs({
  options: {
    calls: { type: "string", default: "5000" },
    sessions: { type: "string", default: "8" },
    seed: { type: "string", default: "1" },
    "debug-port": { type: "boolean", default: false },
  },
});
const TOTAL = Number(flags.calls);
const CALLS_PER_FAULT = Math.min(100, Math.ceil(TOTAL / 10));
const MAX_OVERRUN_MS = 250;
const MAX_GROWTH = 0.2;
const REST_MS = 3000;

const site = startSite();
const rows = Array.from({ length: 300 }, (_, row) => `<tr><td>Lamp ${row}<td><a href="/item${row}">Details ${row}</a>`);
site.route("/order", "Thanks");
const shop = site.route(
  "/shop",
  `<title>Shop</title><input aria-label=Item id=item><button id=order>Order</button><p id=said></p>
  <a href="/shop" target=_blank>Popup</a><button onclick="confirm('Sure?')">Ask</button><table>${rows.join("")}</table>
  <script>order.onclick = async () => {
    console.log("ordering", item.value);
    said.textContent = await (await fetch("/order", { method: "POST", body: item.value })).text() + item.value;
  }</script>`,
);
const silent = site.route("/silent", () => new Promise(() => {}));
const signIn = site.route("/sign-in", () => html("Welcome", { headers: { "set-cookie": "sid=ada; HttpOnly" } }));
const user = newUser(flags["debug-port"] ? { ACTION_BROWSER_DEBUG_PORT: String(await freePort()) } : {});

const draws = await fc.sample(fc.noBias(fc.nat()), { seed: Number(flags.seed), numRuns: 10_007 });
let drawn = 0;
const pick = (choices) => choices[draws[drawn++ % draws.length] % choices.length];
const tally = (counts, key) => Object.assign(counts, { [key]: (counts[key] ?? 0) + 1 });
const [outcomes, faults, overruns, seen, confirmed, refused] = [{}, {}, [], new Map(), [], []];
const seats = await Promise.all(
  Array.from({ length: Number(flags.sessions) }, async () => ({ agent: await user.connect() })),
);
let made = 0;

/** Each job starts and ends on the shop's page, in one tab. A failure ends it. */
const JOBS = [
  (call) => call("open", { url: shop }),
  (call) => call("snapshot"),
  async (call) => call("snapshot", { cursor: (await call("snapshot", { maxChars: 2000 })).cursor }),
  (call) => call("query", { selector: "#said" }),
  (call) => call("eval", { expression: "document.title" }),
  (call) => call("type", { name: "Item", text: "lamp", clearFirst: true }),
  (call) => call("batch", { steps: ["Tab", "End"].map((key) => ({ tool: "browser_press_key", args: { key } })) }),
  (call) => call(pick(["tabs", "console", "screenshot"])),
  async (call) => (await call("click", { name: "Ask" })).dialog && call("dialog", { action: "dismiss" }),
  async (call) => {
    const { new_tab: popup } = await call("click", { name: "Popup" });
    if (popup) await call("close", { tab: popup.tab });
  },
  (call) => call("wait_for", { text: "Never", waitMs: 100 }, "timeout"),
  (call) => call("open", { url: silent, waitMs: 200 }, "timeout"),
  placeOrder,
  placeOrder,
];

async function placeOrder(call) {
  const item = crypto.randomUUID();
  await call("fill", { name: "Item", value: item });
  const reply = await call("click", { name: "Order" }).catch((failure) => failure);
  if (reply.changed?.includes(`Thanks${item}`)) confirmed.push(item);
  else if (reply.isError && reply.error !== "outcome_unknown") refused.push(item);
  if (reply.isError || reply instanceof Error) throw reply;
}

const FAULTS = {
  "renderer killed": () => signalOne(renderersOf(user), "SIGKILL"),
  "Chrome stopped": () =>
    signalOne(
      browsersOf(user).map(({ pid }) => ({ pid: -pid })),
      "SIGSTOP",
    ),
  "client killed": () =>
    signalOne(
      seats.map(({ agent }) => agent),
      "SIGKILL",
    ),
  "Chrome killed": () => signalOne(browsersOf(user), "SIGKILL"),
  "daemon stopped": () => signal(daemonPid(user), "SIGSTOP"),
};

function signalOne(processes, name) {
  if (processes.length > 0) signal(pick(processes).pid, name);
}

function injectFault(round) {
  for (const one of [...familyOf(user), ...chromeProcesses(user)]) seen.set(one.pid, one);
  // The daemon is killed first and never again, so that both readings of its memory are of one process.
  const kinds = Object.entries(FAULTS);
  const [name, strike] =
    round === 0 ? ["daemon killed", () => signal(daemonPid(user), "SIGKILL")] : kinds[round % kinds.length];
  tally(faults, name);
  strike();
}

async function work(seat, upTo) {
  const call = async (tool, args = {}, expected = undefined) => {
    const { waitMs = tool === "open" ? 15_000 : 5000 } = args;
    const number = made++;
    if (number % CALLS_PER_FAULT === CALLS_PER_FAULT >> 1)
      setTimeout(injectFault, 5, Math.floor(number / CALLS_PER_FAULT));
    const start = performance.now();
    const reply = await seat.agent.attempt(tool, { ...args, waitMs });
    overruns.push({ ms: performance.now() - start - waitMs, tool });
    tally(outcomes, reply.error ?? "ok");
    if (reply.error === "internal") console.error(reply.raw);
    if (reply.isError && reply.error !== expected) throw reply;
    return reply;
  };
  const recover = async () => {
    await call("open", { url: shop });
    const { tabs } = await call("tabs");
    for (const { tab, current } of tabs) if (!current) await call("close", { tab });
  };
  while (made < upTo) {
    try {
      await (seat.isReady ? pick(JOBS)(call) : recover());
      seat.isReady = true;
    } catch (failure) {
      seat.isReady = false;
      if (failure.isError) continue;
      if (isAlive(seat.agent.pid)) throw failure;
      tally(outcomes, "client killed");
      seat.agent = await user.connect();
    }
  }
}

/** Runs all sessions up to that many calls, lets the daemon rest, and reads its memory in MB. */
async function runUpTo(calls) {
  await Promise.all(seats.map((seat) => work(seat, calls)));
  await Bun.sleep(REST_MS);
  return Math.round(residentBytes(daemonPid(user)) / 1e5) / 10;
}

try {
  await seats[0].agent.call("open", { url: signIn, waitMs: 60_000 });
  const start = performance.now();
  const early = await runUpTo(TOTAL / 10);
  const late = await runUpTo(TOTAL);
  const seconds = Math.round((performance.now() - start - 2 * REST_MS) / 1000);
  const last = [...familyOf(user), ...chromeProcesses(user), ...seats.map(({ agent }) => agent)];
  await Promise.all(seats.map(({ agent }) => agent.close()));
  const everyone = [...seen.values(), ...last];
  await endsWithin(20_000, allEnded(everyone));

  const orders = Map.groupBy(site.received("/order"), ({ body }) => body);
  const worst = overruns.reduce((a, b) => (b.ms > a.ms ? b : a));
  const broken = {
    callsOverrunning: overruns.filter(({ ms }) => ms > MAX_OVERRUN_MS).length,
    memoryGrew: late > early * (1 + MAX_GROWTH),
    processesLeft: everyone.filter(({ pid }) => isAlive(pid)).length + chromeProcesses(user).length,
    internalErrors: outcomes.internal ?? 0,
    ordersRepeated: [...orders.values()].filter((same) => same.length > 1).length,
    ordersAfterFailure: refused.filter((item) => orders.has(item)).length,
    visitsWithoutCookie: site.received("/shop").filter(({ headers }) => headers.get("cookie") !== "sid=ada").length,
  };
  const figures = {
    transport: flags["debug-port"] ? "port" : "pipe",
    calls: made,
    sessions: seats.length,
    seconds,
    faults,
    outcomes,
    ordersConfirmed: confirmed.length,
    worstOverrun: `${Math.round(worst.ms)} ms (${worst.tool})`,
    daemonMemory: `${early} MB after ${TOTAL / 10} calls, ${late} MB at the end (${Math.round((late / early - 1) * 100)}%)`,
    ...broken,
  };
  console.log(JSON.stringify(figures, null, 2));
  process.exitCode = Object.values(broken).some(Boolean) ? 1 : 0;
} finally {
  await cleanUp();
}
process.exit();
