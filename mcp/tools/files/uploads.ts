import { basename } from "node:path";
import { z } from "zod";
import { answerChooser, dropFiles, setFiles } from "../../../lib/chromium/actions/upload.ts";
import { uploadableFiles } from "../../../lib/policy/files.ts";
import { optionalTarget } from "../../../lib/snapshot/target.ts";
import { elementArguments, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { actAndReport } from "../../reply/page-report.ts";

const MAX_FILES = 10;

const files = z
  .array(shortText.min(1))
  .min(1)
  .max(MAX_FILES)
  .describe("Paths in the session's folder or an allowed one");

const upload = {
  positional: ["ref", "files"] satisfies ["ref", "files"],
  waitMs: 5000,
  input: { ...elementArguments, files },
  unlisted: moreElementArguments,
};

function named(paths: string[]): { fileCount: number; files: string[] } {
  return { fileCount: paths.length, files: paths.map((path) => basename(path)) };
}

export const setFileInput = definePageTool({
  name: "browser_set_file_input",
  toolset: "files",
  description: "Upload files through a file input, a button that opens a file chooser, or the open chooser.",
  example: "e4 report.pdf",
  ...upload,
  run(context, { files: given, ...target }) {
    const paths = uploadableFiles(given, context.session.fileAccess(context.caller));
    return actAndReport(context, async (action) => {
      if (optionalTarget(target)) return { input: await setFiles(action, target, paths), ...named(paths) };
      await answerChooser(action, paths);
      return named(paths);
    });
  },
});

export const dragFiles = definePageTool({
  name: "browser_drag_files",
  toolset: "files",
  description: "Drop files on an element.",
  example: "e4 photo.png",
  ...upload,
  run(context, { files: given, ...target }) {
    const paths = uploadableFiles(given, context.session.fileAccess(context.caller));
    return actAndReport(context, async (action) => ({
      droppedOn: await dropFiles(action, target, paths),
      ...named(paths),
    }));
  },
});
