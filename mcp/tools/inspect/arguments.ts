import { z } from "zod";
import { shortText } from "../../definition/arguments.ts";

export const path = shortText.min(1).optional().describe("By default in the session's folder");
export const overwrite = z.boolean().default(false);
