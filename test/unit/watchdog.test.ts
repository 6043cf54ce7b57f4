import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import { startWatchdog } from "../../lib/chromium/browser/watchdog.ts";
import { CdpConnection } from "../../lib/chromium/cdp/connection.ts";

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** A browser that answers only the given commands. */
function watchedBrowser(...answered) {
  const seen = { pings: 0, overdue: false, unresponsive: false };
  const answer = (id) => transport.onMessage(JSON.stringify({ id, result: {} }));
  const transport = {
    send(message) {
      const { id, method } = JSON.parse(message);
      if (method === "Browser.getVersion") seen.pings++;
      if (answered.includes(method)) answer(id);
    },
  };
  const connection = new CdpConnection(transport);
  startWatchdog(connection, {
    onOverdue: () => Object.assign(seen, { overdue: true }),
    onUnresponsive: () => Object.assign(seen, { unresponsive: true }),
  });
  void connection.root.sendUnbounded("Target.getTargets");
  return { seen, answer };
}

test("a silent browser is woken, pinged and given up on, and one that answers is left alone", () => {
  const [silent, prompt] = [watchedBrowser(), watchedBrowser("Target.getTargets")];
  jest.advanceTimersByTime(7000);
  expect(silent.seen).toEqual({ pings: 1, overdue: true, unresponsive: false });
  jest.advanceTimersByTime(2000);
  expect(silent.seen.unresponsive).toBe(true);
  expect(prompt.seen).toEqual({ pings: 0, overdue: false, unresponsive: false });
});

test("a browser that answers pings may take long over a command, and is not watched after that", () => {
  const { seen, answer } = watchedBrowser("Browser.getVersion");
  jest.advanceTimersByTime(60_000);
  expect(seen).toMatchObject({ overdue: true, unresponsive: false });
  answer(1);
  jest.advanceTimersByTime(100);
  expect(jest.getTimerCount()).toBe(0);
});
