import { z } from "zod";
import {
  elementArguments,
  fraction,
  longText,
  modifiers,
  moreElementArguments,
  mouseButton,
  shortText,
} from "../../definition/arguments.ts";
import { defineAlias, type Tool } from "../../definition/define-tool.ts";

/** The Hive vocabulary: points and boxes are fractions of the viewport. */

const toolset = "hive";
const point = { x: fraction, y: fraction };
const selector = shortText.min(1);
const otherNamings = { ref: elementArguments.ref, name: elementArguments.name, ...moreElementArguments };
const same = <Args extends object>(args: Args): Args => args;

function rectAlias(name: `browser_${string}`, description: string): Tool {
  return defineAlias({
    name,
    toolset,
    description,
    example: '"my-app >>> button"',
    positional: ["selector"],
    effect: "read",
    input: { selector: selector.optional() },
    unlisted: otherNamings,
    to: "browser_query",
    map: (args) => ({ ...args, fields: ["tag", "rect"] }),
  });
}

export const HIVE_TOOLS: Tool[] = [
  defineAlias({
    name: "browser_click_coordinate",
    toolset,
    description: "Click a point, given as fractions of the viewport, and return focused_element.",
    example: "0.35 0.2",
    positional: ["x", "y"],
    input: { ...point, button: mouseButton.optional() },
    to: "browser_click",
    map: same,
  }),
  defineAlias({
    name: "browser_hover_coordinate",
    toolset,
    description: "Move the pointer to a point, given as fractions of the viewport.",
    example: "0.35 0.2",
    positional: ["x", "y"],
    input: point,
    to: "browser_hover",
    map: same,
  }),
  defineAlias({
    name: "browser_press_at",
    toolset,
    description: "Move the pointer to a point without clicking, then press a key.",
    example: "0.5 0.5 Escape",
    positional: ["x", "y", "key"],
    input: { ...point, key: shortText },
    to: "browser_press_key",
    map: same,
  }),
  defineAlias({
    name: "browser_press",
    toolset,
    description: "Press a key, in the element that selector names or the focused one.",
    example: "Enter",
    positional: ["key"],
    input: { key: shortText, selector: selector.optional(), modifiers },
    to: "browser_press_key",
    map: same,
  }),
  defineAlias({
    name: "browser_type_focused",
    toolset,
    description:
      "Type into the focused element, in any frame or shadow root, replacing its text unless clear_first is false.",
    example: '"hello"',
    positional: ["text"],
    input: { text: longText, clear_first: z.boolean().default(true), delay_ms: z.number().min(0).optional() },
    to: "browser_type",
    map: same,
  }),
  rectAlias("browser_get_rect", "An element's box as fractions of the viewport; cx and cy are its centre."),
  rectAlias("browser_shadow_query", "The same as browser_get_rect: >>> in the selector enters a shadow root."),
  defineAlias({
    name: "browser_get_attribute",
    toolset,
    description: "Wait for an element and read one of its attributes.",
    example: '"#send" aria-disabled',
    positional: ["selector", "attribute"],
    effect: "read",
    input: { selector: selector.optional(), attribute: shortText },
    unlisted: otherNamings,
    to: "browser_query",
    map: ({ attribute, ...args }) => ({ waitMs: 30_000, ...args, attributes: [attribute], wait: true }),
  }),
  defineAlias({
    name: "browser_evaluate",
    toolset,
    description: "Run JavaScript, which may use return, with as much access as the eval mode allows.",
    example: '"return document.title"',
    positional: ["script"],
    hiddenWhen: { eval_mode: "disabled" },
    input: { script: longText },
    to: "browser_eval",
    map: ({ script }) => ({ expression: script, modeUpTo: true }),
  }),
];
