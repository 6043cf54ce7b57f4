import { type ChildProcess, spawn } from "node:child_process";
import { endsWithin } from "../../base/deadline.ts";
import type { Desktop } from "../../base/desktop.ts";
import { Failure, ignore } from "../../base/failure.ts";

const KEPT_OUTPUT_CHARS = 4000;
const STOP_TIMEOUT_MS = 5000;

/** A browser process that lattices started, in a process group of its own. */
export class ChromeProcess {
  readonly child: ChildProcess;
  readonly exited: Promise<void>;
  /** The end of what it wrote to stderr. */
  output = "";
  readonly #executable: string;

  constructor(executable: string, args: readonly string[], desktop: Desktop, withPipe = false) {
    this.#executable = executable;
    this.child = spawn(executable, args, {
      env: desktop.env,
      stdio: ["ignore", "ignore", "pipe", ...(withPipe ? (["pipe", "pipe"] as const) : [])],
      detached: desktop.platform !== "win32",
    });
    this.child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.output = (this.output + text).slice(-KEPT_OUTPUT_CHARS);
    });
    this.exited = new Promise((resolve) => {
      this.child.on("exit", () => resolve());
      this.child.on("error", (error) => {
        this.output += error.message;
        resolve();
      });
    });
    if (withPipe && desktop.platform !== "win32") this.#wakeWhenOrphaned();
  }

  /** The error to report when it exits before it is ready. */
  startFailure(): Failure {
    const lines = this.output.split("\n").filter((line) => line.trim() && !/dbus/i.test(line));
    const cause = lines
      .slice(-3)
      .join(" ")
      .replace(/\[[\d:/.]+\w+:[^\]]*\] ?/g, "");
    const status = this.child.signalCode ?? `exit code ${this.child.exitCode}`;
    const next = /display|X server/i.test(cause)
      ? "Set LATTICES_HEADLESS=1, or give the client a working DISPLAY."
      : "Run `lattices doctor`.";
    return new Failure("chrome_failed", `${this.#executable} ended while starting (${status}). ${cause}`.trim(), next);
  }

  /** Resumes a suspended process, which would otherwise answer nothing and handle no signal. */
  wake(): void {
    this.#signalGroup("SIGCONT");
  }

  /** Interrupts it, and kills it if it does not exit. SIGINT lets Chrome write its cookies; SIGTERM mostly does not. */
  async stop(): Promise<void> {
    this.wake();
    this.child.kill("SIGINT");
    if (!(await endsWithin(STOP_TIMEOUT_MS, this.exited))) await this.kill();
  }

  async kill(): Promise<void> {
    this.#signalGroup("SIGKILL");
    this.child.kill("SIGKILL");
    await this.exited;
  }

  /** A suspended browser would not notice its pipe closing. This shell waits for us to exit, and then resumes it. */
  #wakeWhenOrphaned(): void {
    if (!this.child.pid) return;
    const guard = spawn("/bin/sh", ["-c", 'read _; kill -s CONT -- "-$0"', String(this.child.pid)], {
      env: {},
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    }).on("error", ignore);
    void this.exited.then(() => guard.kill("SIGKILL"));
  }

  /** The group holds the real browser too when the executable is a wrapper script. */
  #signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.child.pid) process.kill(-this.child.pid, signal);
    } catch {
      // The group has ended, or this platform has none.
    }
  }
}
