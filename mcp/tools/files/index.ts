import type { Tool } from "../../definition/define-tool.ts";
import { cancelDownload, download, listDownloads, setDownloadBehavior } from "./downloads.ts";
import { dragFiles, setFileInput } from "./uploads.ts";

export const FILE_TOOLS: Tool[] = [
  setFileInput,
  dragFiles,
  download,
  listDownloads,
  cancelDownload,
  setDownloadBehavior,
];
