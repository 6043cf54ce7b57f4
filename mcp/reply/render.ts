import { Document, isMap, isScalar, visit } from "yaml";
import type { Reply } from "./present.ts";

const MAX_INLINE_CHARS = 160;

/** A reply's data as clients get it: no undefined, and no lone surrogate, which would break a model's conversation. */
export function toJson(reply: Reply, indent?: number): string {
  const wellFormed = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? value.toWellFormed() : value;
  // JSON has escaped the lone surrogates that are left, which are in keys.
  return JSON.stringify(reply, wellFormed, indent).replace(/(?<!\\)((?:\\\\)*)\\ud[89a-f][\da-f]{2}/g, "$1\ufffd");
}

/** The one renderer: any reply as YAML, with small maps and lists on one line. */
export function render(reply: Reply): string {
  const document = new Document(JSON.parse(toJson(reply)), { aliasDuplicateObjects: false });
  visit(document, {
    Collection(_key, node) {
      const values = isMap(node) ? node.items.map((pair) => pair.value) : node.items;
      const texts = values.map((value) => (isScalar(value) ? String(value.value) : "\n"));
      const whole = texts.join(", ");
      node.flow =
        node !== document.contents &&
        !whole.includes("\n") &&
        whole.length <= (isMap(node) ? MAX_INLINE_CHARS : MAX_INLINE_CHARS / 2);
    },
  });
  return document.toString({ lineWidth: 0, blockQuote: "literal", flowCollectionPadding: false, indentSeq: false });
}
