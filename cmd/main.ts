import { dispatch } from "./cli/command.ts";
import { root } from "./root.ts";

const exitCode = await dispatch(root, process.argv.slice(2));
// A write to a pipe may still be on its way.
process.stdout.write("", () => process.exit(exitCode));
