import { toFailure } from "../lib/base/failure.ts";
import { VERSION } from "../lib/base/version.ts";
import { resolveCommand } from "./cli/command.ts";
import { printFailure, printResult } from "./cli/output.ts";
import { parseArguments } from "./cli/parse.ts";
import { root } from "./root.ts";

/** Runs the command that `argv` names, and returns the exit code. */
async function main(argv: string[]): Promise<number> {
  const own = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  try {
    const { command, path, rest } = await resolveCommand(root, argv);
    if (command === root && ["--version", "-v"].includes(rest[0] ?? "")) process.stdout.write(`${VERSION}\n`);
    else if (own.includes("--help") || own.includes("-h") || (!command.run && ["help", undefined].includes(rest[0]))) {
      process.stdout.write(await (await import("./cli/help.ts")).helpFor(command, path));
    } else {
      const parsed = parseArguments(command, path, rest);
      const print = (result: object, text?: string): void => printResult(result, Boolean(parsed.args.json), text);
      return (await command.run?.({ ...parsed, print, root })) ?? 0;
    }
    return 0;
  } catch (error) {
    const failure = toFailure(error);
    await printFailure(failure, own.includes("--json"));
    return failure.code === "invalid_argument" || failure.code === "unknown_tool" ? 2 : 1;
  }
}

const exitCode = await main(process.argv.slice(2));
// Exit only once stdout is flushed, as a write to a pipe is asynchronous.
process.stdout.write("", () => process.exit(exitCode));
