import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { stateFolder } from "../support/processes.ts";
import { readPdf } from "./pdf.ts";

/** A session whose replies, errors, progress messages and debug lines are all kept in `outputs`. */
export async function watchedSession(user, options = {}, outputs = []) {
  const agent = await user.connect({ ...options, env: { LATTICES_DEBUG: "1", ...options.env }, stderr: "pipe" });
  const stderr = { place: "stderr", text: "" };
  outputs.push(stderr);
  agent.client.transport.stderr.on("data", (text) => (stderr.text += text));

  async function attempt(tool, args = {}) {
    const onprogress = ({ message }) => message && outputs.push({ place: `progress of ${tool}`, text: message });
    const reply = await agent.attempt(tool, args, { onprogress });
    // The data too, since YAML may fold a value across lines.
    const text = `${reply.raw}\n${JSON.stringify(reply)}`;
    outputs.push({ place: reply.isError ? `error of ${tool}` : tool, text, reply });
    return reply;
  }
  const expecting =
    (failing) =>
    async (tool, args = {}) => {
      const reply = await attempt(tool, args);
      if (reply.isError !== failing)
        throw new Error(`browser_${tool} ${failing ? "succeeded" : "failed"}:\n${reply.raw}`);
      return reply;
    };
  return { ...agent, outputs, attempt, call: expecting(false), fail: expecting(true) };
}

/** One file as outputs. */
export function fileOutputs(path) {
  const place = basename(path);
  if (!path.endsWith(".pdf")) return [{ place, text: readFileSync(path, "utf8") }];
  return Object.entries(readPdf(readFileSync(path))).map(([part, text]) => ({ place: `${place} ${part}`, text }));
}

/** Pictures, the tests' downloads, the extension's code, and the data that Chrome itself keeps for an identity. */
const LEFT_OUT = /\.(?:png|bin|js)$|^profiles\/[^/]+\/(?!lattices\.json$)/;

/** All else that lattices wrote for a user, the log included. */
export function writtenFiles(user) {
  const cwd = stateFolder(user);
  return [...new Bun.Glob("**").scanSync({ cwd, dot: true })]
    .filter((path) => !LEFT_OUT.test(path))
    .flatMap((path) => {
      try {
        return fileOutputs(join(cwd, path));
      } catch (error) {
        // The daemon is still running, and renames its temporary files.
        if (error.code === "ENOENT") return [];
        throw error;
      }
    });
}
