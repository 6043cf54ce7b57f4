import { Failure } from "../../base/failure.ts";
import { shorten } from "../../base/text.ts";
import { MAX_ERROR_CHARS, MAX_RESULT_CHARS } from "../../page-api/readonly.ts";

/** Turns `this` into JSON inside the page, under the same rules as the script. Past the limit it gives the length. */
export const TO_JSON = `function () {
  const plain = (value, parents) => {
    if (typeof value === "bigint" || typeof value === "function" || typeof value === "symbol") return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (parents.includes(value) || parents.length > 20) return "[circular]";
    // "instanceof" would miss another frame's objects.
    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (type.endsWith("Element")) {
      const id = value.getAttribute("id");
      return "<" + value.localName + (id ? "#" + id : "") + ">";
    }
    if (type === "Window" || type === "Error" || (type !== "Object" && value.nodeType)) return String(value);
    if (type.startsWith("DOMRect") && !value.item) return { x: value.x, y: value.y, width: value.width, height: value.height };
    if (typeof value.toJSON === "function") return value.toJSON();
    const inner = (item) => plain(item, [...parents, value]);
    if (typeof value[Symbol.iterator] === "function") return [...value].map(inner);
    const copy = {};
    for (const key of Object.keys(value)) copy[key] = inner(value[key]);
    // The browser's objects, such as "screen", keep their properties on their prototypes.
    if (type !== "Object" && type !== "Storage")
      for (const key in value) if (!/object|function/.test(typeof value[key])) copy[key] = value[key];
    return copy;
  };
  const isSpecial = typeof this === "number" && !Number.isFinite(this);
  const json = JSON.stringify(isSpecial ? String(this) : plain(this, []));
  return json?.length > ${MAX_RESULT_CHARS} ? json.length : json;
}`;

export function resultTooLong(): Failure {
  const message = `The script ran, but its result has more than ${MAX_RESULT_CHARS} characters.`;
  return new Failure("limit_exceeded", message, "Return only the part that you need.");
}

/** An error's text without its stack. */
export function errorText(description: string): string {
  return shorten(description.split("\n    at ")[0] ?? "", MAX_ERROR_CHARS);
}
