import type { Tool } from "../../definition/define-tool.ts";
import { clearRecording, getRecording, startRecording, stopRecording } from "./record-tools.ts";
import { RUN_TOOLS } from "./run-tools.ts";

export const FLOW_TOOLS: Tool[] = [startRecording, stopRecording, getRecording, clearRecording, ...RUN_TOOLS];
