import type { Tool } from "../../definition/define-tool.ts";
import { listRequests } from "./requests.ts";
import { addRule, listRules, removeRule } from "./rules.ts";
import { waitForEvent } from "./wait-for-event.ts";

export const NETWORK_TOOLS: Tool[] = [listRequests, waitForEvent, addRule, removeRule, listRules];
