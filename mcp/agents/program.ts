import { constants } from "node:os";
import spawn from "cross-spawn";
import { Failure } from "../../lib/base/failure.ts";
import { pathCandidates } from "../../lib/base/programs.ts";
import { isExecutable } from "../../lib/products/find.ts";

/** Runs an agent client's executable. cross-spawn is for Windows, where npm installs `.cmd` files. */

const RUN_TIMEOUT_MS = 60_000;
const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export function findProgram(name: string): string | undefined {
  return pathCandidates(name).find(isExecutable);
}

export function requireProgram(name: string): string {
  const path = findProgram(name);
  if (path) return path;
  throw new Failure("not_found", `There is no \`${name}\` on PATH.`, "Install it, or add its folder to PATH.");
}

/** Runs a program to completion, and returns its stdout and stderr together. */
export function runProgram(
  path: string,
  args: string[],
  ms = RUN_TIMEOUT_MS,
): Promise<{ ok: boolean; output: string }> {
  const child = spawn(path, args, { stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-65_536);
    });
  }
  return new Promise((resolve) => {
    const end = (ok: boolean, problem = ""): void => {
      clearTimeout(timer);
      resolve({ ok, output: `${output}\n${problem}`.trim() });
    };
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      end(false, `It did not end within ${ms / 1000} s.`);
    }, ms);
    child.on("error", ({ message }) => end(false, message)).on("close", (code) => end(code === 0));
  });
}

/** Hands this process's terminal and signals to a program, and returns its exit code. */
export function execProgram(path: string, args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  // Where the runtime has execve, the program replaces this process and no signal needs forwarding.
  if (process.platform !== "win32") process.execve?.(path, [path, ...args], env);
  for (const signal of FORWARDED_SIGNALS) {
    // A terminal sends Ctrl-C to both of us, and a client quits on a second one.
    const isFromTerminal = process.stdin.isTTY && (signal === "SIGINT" || signal === "SIGQUIT");
    // After `child.kill`, Deno reports that signal in place of the program's own exit code.
    process.on(signal, () => isFromTerminal || process.kill(child.pid as number, signal));
  }
  const child = spawn(path, args, { stdio: "inherit", env });
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
}
