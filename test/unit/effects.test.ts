import { expect, test } from "bun:test";
import { MAX_REPEATS, SETTLE_TIMINGS } from "../../lib/page-api/timings.ts";
import { EffectTracker } from "../../lib/tab/effects.ts";

function setUp() {
  const clock = { now: 0, changes: 0 };
  const tracker = new EffectTracker(
    () => clock.now,
    () => clock.changes++,
  );
  let serial = 0;
  const request = (url, more = {}) => {
    const id = String(++serial);
    tracker.requestStarted({ id, method: "GET", url, signature: url, canChangePage: true, frameId: "main", ...more });
    return id;
  };
  return { clock, tracker, request, urls: () => tracker.pending.map(({ url, kind }) => url ?? kind) };
}

test("a request counts from the action's start until it ends, under the URL of its last redirect", () => {
  const { tracker, request, urls, clock } = setUp();
  request("/before");
  tracker.begin();
  const id = request("/save");
  request("/pixel", { canChangePage: false });
  tracker.requestRedirected(id, "GET", "/saved");
  expect([urls(), tracker.sent]).toEqual([["/saved"], 2]);
  const { changes } = clock;
  tracker.requestEnded(id);
  expect([tracker.isIdle, clock.changes]).toEqual([true, changes + 1]);
});

test("what the page requests anyway is no effect: a poll, or a long poll that starts again", () => {
  const { tracker, request, urls, clock } = setUp();
  for (const url of ["/poll", "/poll", "/once"]) tracker.requestEnded(request(url));
  const long = request("/long");
  clock.now += 5000;
  tracker.begin();
  tracker.requestEnded(long);
  clock.now += SETTLE_TIMINGS.longPollGap - 1;
  for (const url of ["/poll", "/long", "/once"]) request(url);
  expect(urls()).toEqual(["/once"]);
});

test("a poll that the action starts counts a few times, and again for the next action's own", () => {
  const { tracker, request, clock } = setUp();
  tracker.begin();
  const counted = Array.from({ length: MAX_REPEATS + 1 }, () => {
    const id = request("/status");
    const isAwaited = !tracker.isIdle;
    tracker.requestEnded(id);
    clock.now += 500;
    return isAwaited;
  });
  expect(counted).toEqual([...Array(MAX_REPEATS).fill(true), false]);
  tracker.begin();
  request("/status");
  expect(tracker.isIdle).toBe(false);
});

test.each([
  ["a socket's answer", (tracker) => tracker.socketSent(), SETTLE_TIMINGS.socketAnswer],
  ["a navigation that is only asked for", (tracker) => tracker.navigationRequested("main"), SETTLE_TIMINGS.announced],
  ["a popup that is only asked for", (tracker) => tracker.popupRequested(), SETTLE_TIMINGS.announced],
  ["a popup that stays blank", (tracker) => tracker.popupChanged("t2", "blank"), SETTLE_TIMINGS.announced],
  ["the load event", (tracker) => tracker.phaseChanged("main", true, "loading", "/"), SETTLE_TIMINGS.loadEvent],
  ["an unread body", (tracker, request) => tracker.requestMayGoUnread(request("/x"), true), SETTLE_TIMINGS.unreadBody],
  [
    "an unread stream",
    (tracker, request) => tracker.requestMayGoUnread(request("/x"), false),
    SETTLE_TIMINGS.unreadStream,
  ],
])("%s is waited for until its time is up", (_name, cause, ms) => {
  const { tracker, request, clock } = setUp();
  tracker.begin();
  cause(tracker, request);
  clock.now = ms - 1;
  expect([tracker.isIdle, tracker.nextExpiryMs]).toEqual([false, 1]);
  clock.now = ms;
  expect([tracker.isIdle, tracker.pending]).toEqual([true, []]);
});

test("a navigation is waited for without a limit, and ends the wait for what its old document left", () => {
  const { tracker, request, urls, clock } = setUp();
  tracker.begin();
  request("/left-behind");
  tracker.navigationRequested("main");
  tracker.phaseChanged("main", true, "started", "/next");
  clock.now += 60_000;
  expect([tracker.isNavigating, urls()]).toEqual([true, ["/left-behind", "/next"]]);
  tracker.documentLeft();
  tracker.phaseChanged("main", true, "parsing", "/next");
  expect(urls()).toEqual(["/next"]);
  tracker.phaseChanged("main", true, "idle", "/next");
  expect(tracker.isIdle).toBe(true);
});

test("an earlier navigation holds up an action only while it waits for its server", () => {
  for (const [phase, isAwaited] of [
    ["started", true],
    ["parsing", false],
  ]) {
    const { tracker } = setUp();
    tracker.phaseChanged("main", true, phase, "/slow");
    tracker.phaseChanged("advert", false, phase, "/advert");
    tracker.begin();
    expect(tracker.pending).toEqual(isAwaited ? [{ kind: "navigation", url: "/slow" }] : []);
  }
});

test("a frame that goes takes only its own requests with it", () => {
  const { tracker, request, urls } = setUp();
  tracker.begin();
  request("/page");
  request("/framed", { frameId: "child" });
  tracker.documentLeft("child");
  expect(urls()).toEqual(["/page"]);
});

test("a download and its request may be heard of in either order", () => {
  for (const order of [
    ["downloadRequested", "downloadBegan"],
    ["downloadBegan", "downloadRequested"],
  ]) {
    const { tracker } = setUp();
    tracker.begin();
    for (const event of order) tracker[event]("d1", "report.csv");
    expect(tracker.pending).toEqual([{ kind: "download", name: "report.csv" }]);
    tracker.downloadEnded("d1");
    expect(tracker.isIdle).toBe(true);
  }
});

test("a popup is waited for while it navigates, and an earlier action's popup is not", () => {
  const { tracker, clock } = setUp();
  tracker.begin();
  tracker.popupChanged("t2", "blank");
  tracker.popupRequested();
  tracker.popupChanged("t2", "navigating");
  clock.now += 1000;
  expect([tracker.isIdle, tracker.expectsPopup, tracker.pending]).toEqual([false, false, []]);
  tracker.begin();
  tracker.popupChanged("t2", "navigating");
  expect(tracker.isIdle).toBe(true);
});
