import { ignore } from "../../base/failure.ts";
import type { CdpConnection } from "../cdp/connection.ts";

const OVERDUE_MS = 200;
/** Silence is counted in ticks, so that a daemon which was itself held up does not blame the browser. */
const TICK_MS = 100;
const TICKS_TO_GIVE_UP = 80;

export interface WatchdogHandlers {
  /** Called at each tick while a command is overdue. */
  onOverdue(): void;
  /** Called at each tick once the browser has sent nothing for 8 s, though it was pinged. */
  onUnresponsive(): void;
}

/** Watches one browser while it has unanswered commands. At other times no timer runs, and nothing is sent. */
export function startWatchdog(connection: CdpConnection, { onOverdue, onUnresponsive }: WatchdogHandlers): void {
  let timer: ReturnType<typeof setInterval> | undefined;
  let [received, silentTicks] = [0, 0];
  const tick = (): void => {
    const waitedMs = performance.now() - connection.unansweredSince;
    if (waitedMs === -Infinity) {
      clearInterval(timer);
      timer = undefined;
    }
    const isOverdue = waitedMs >= OVERDUE_MS;
    silentTicks = isOverdue && connection.received === received ? silentTicks + 1 : 0;
    received = connection.received;
    if (isOverdue) onOverdue();
    // A command may be waiting for a page or a server. The browser's own process answers this one at once.
    if (silentTicks === 1) connection.root.sendUnbounded("Browser.getVersion").catch(ignore);
    if (silentTicks >= TICKS_TO_GIVE_UP) onUnresponsive();
  };
  connection.onCommand = () => {
    timer ??= setInterval(tick, TICK_MS);
  };
}
