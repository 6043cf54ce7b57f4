import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Deadline } from "../../lib/base/deadline.ts";
import type { Desktop } from "../../lib/base/desktop.ts";
import { errorCode, Failure, ignore } from "../../lib/base/failure.ts";
import { checkedValue, readValue } from "./value.ts";

/** What the user's command prints. No error quotes the command or either of its outputs, as each may hold the value. */
export async function readFromCommand(
  name: string,
  command: string,
  desktop: Desktop,
  variables: Record<string, string>,
  deadline: Deadline,
): Promise<string> {
  const subject = `command of the secret "${name}"`;
  const failed = (how: string): Failure => {
    const next = "Ask the user to run it in a terminal (`lattices secret list` shows it): it may need a sign-in.";
    return new Failure("invalid_config", `The ${subject} ${how}.`, next);
  };
  const isWindows = desktop.platform === "win32";
  const shell = isWindows || variables.SHELL || "/bin/sh";
  deadline.waitingFor = `the ${subject}`;
  deadline.check();
  const child = spawn(command, {
    shell,
    cwd: desktop.home,
    env: { ...desktop.env, ...variables },
    stdio: ["ignore", "pipe", "ignore"],
    // In a process group of its own, with no terminal to prompt on.
    detached: !isWindows,
    windowsHide: true,
  });
  const origin = `The output of the ${subject}`;
  const exit = once(child, "exit").catch((error: unknown) => {
    throw failed(`could not be started with ${isWindows ? "cmd.exe" : shell} (${errorCode(error)})`);
  });
  const [[status, signal], output] = await deadline
    .race(Promise.all([exit, readValue(child.stdout, origin, "invalid_config")]))
    .catch((error: unknown) => {
      killTree(child, isWindows);
      throw error;
    });
  if (status !== 0) throw failed(signal ? `was ended by ${signal}` : `exited with status ${status}`);
  return checkedValue(output, origin, "invalid_config");
}

function killTree({ pid, stdout }: ChildProcess, isWindows: boolean): void {
  stdout?.destroy();
  if (pid === undefined) return;
  try {
    if (isWindows) spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true }).on("error", ignore);
    else process.kill(-pid, "SIGKILL");
  } catch (error) {
    ignore(error);
  }
}
