import { z } from "zod";
import { fullShape, listedShape } from "../definition/arguments.ts";
import type { CatalogEntry, JsonSchema } from "../definition/catalog.ts";
import { TOOLS } from "../tools/index.ts";

/** Bounds are enforced and explained when they are met; in a listing they would only cost tokens. */
const UNLISTED_KEYWORDS = [
  "$schema",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minimum",
  "maximum",
  "pattern",
  "additionalProperties",
  "propertyNames",
];

function jsonSchema(shape: z.ZodRawShape, brief: boolean): JsonSchema {
  const schema = z.toJSONSchema(z.object(shape), {
    io: "input",
    override({ jsonSchema: node }) {
      // `.meta({ listedAs })` lists a simpler schema than the one that is accepted.
      const simpler = brief ? (node.listedAs as object | undefined) : undefined;
      for (const keyword of simpler ? Object.keys(node) : brief ? UNLISTED_KEYWORDS : ["listedAs"]) {
        if (keyword !== "description") delete node[keyword];
      }
      Object.assign(node, simpler);
      if (brief && (node.default === false || typeof node.default === "object")) delete node.default;
      // Strict clients refuse an object without properties.
      if (node.type === "object") node.properties ??= {};
    },
  }) as JsonSchema;
  return { ...schema, $schema: undefined } as JsonSchema;
}

export function describeTools(): CatalogEntry[] {
  return TOOLS.map((tool) => ({
    name: tool.name,
    toolset: tool.toolset,
    description: tool.description,
    listed: jsonSchema(listedShape(tool), true),
    full: jsonSchema(fullShape(tool), false),
    positional: (tool.positional ?? []) as string[],
    example: tool.example ?? "",
    effect: tool.effect,
    hiddenWhen: tool.hiddenWhen,
    listedWhen: tool.listedWhen && {
      settings: tool.listedWhen.settings,
      listed: jsonSchema({ ...listedShape(tool), ...tool.listedWhen.input }, true),
    },
    aliasOf: tool.kind === "alias" ? tool.to : undefined,
    waitMs: tool.kind === "alias" ? undefined : tool.waitMs,
  }));
}
