import { z } from "zod";
import { TOOLSETS } from "../../../lib/settings/schema.ts";
import { listing } from "../../definition/catalog.ts";
import { defineTool } from "../../definition/define-tool.ts";

export const toolsets = defineTool({
  name: "browser_toolsets",
  toolset: "core",
  description:
    "Name the other tools, or enable toolsets and get their schemas: network (requests, intercept), files (upload, download), pointer (drag), flows (record, replay), inspect (audit, vitals, emulate, PDF).",
  example: "network",
  positional: ["enable"],
  input: {
    enable: z
      .array(z.enum([...TOOLSETS, "all"]).meta({ listedAs: { type: "string" } }))
      .max(10)
      .default([]),
  },
  async run({ session, settings, ...context }, { enable }) {
    const catalog = await context.catalog();
    const others = TOOLSETS.filter((toolset) => toolset !== "core");
    if (enable.length === 0) {
      return Object.fromEntries(
        others.map((toolset) => [
          toolset,
          listing(catalog, [toolset], settings)
            .map(({ name }) => name)
            .join(" "),
        ]),
      );
    }
    const wanted = enable.includes("all") ? others : TOOLSETS.filter((toolset) => enable.includes(toolset));
    for (const toolset of wanted) session.toolsets.add(toolset);
    return {
      enabled: wanted,
      tools: listing(catalog, wanted, settings).map(({ name, description, inputSchema }) => ({
        name,
        description,
        input: JSON.stringify(inputSchema),
      })),
      next: "If your tool list does not show them, call them through browser_batch.",
    };
  },
});
