import type { Protocol } from "devtools-protocol";
import { shorten, withoutPayload } from "../../base/text.ts";
import { SHIM_URL } from "../../page-api/types.ts";

/** Chrome's console events as text. */

export const MAX_FRAMES = 8;
const MAX_FRAME_CHARS = 300;
const SHIM_FRAME = new RegExp(`\\n +at .*${SHIM_URL}.*`, "g");

/** Lines and columns count from 0, as in the protocol. */
interface Position {
  url?: string;
  lineNumber?: number;
  columnNumber?: number;
  functionName?: string;
}

export function describePosition({ url, lineNumber, columnNumber, functionName }: Position): string {
  const numbers = [lineNumber, columnNumber].flatMap((number) => (number === undefined ? [] : number + 1));
  const place = [url ? withoutPayload(url).replace(/[?#].*/s, "") : "<anonymous>", ...numbers].join(":");
  return shorten(functionName ? `${functionName} (${place})` : place, MAX_FRAME_CHARS);
}

export function framesOf(trace: Protocol.Runtime.StackTrace | undefined, depth: number): string[] {
  return (trace?.callFrames ?? [])
    .filter(({ url }) => url !== SHIM_URL)
    .slice(0, depth)
    .map(describePosition);
}

/** A syntax error or a blocked tag has a position, but no calls. */
export function stackOf(origin: Position & { stackTrace?: Protocol.Runtime.StackTrace }, depth: number): string[] {
  const frames = framesOf(origin.stackTrace, depth);
  return frames.length || !origin.url || origin.url === SHIM_URL ? frames : [describePosition(origin)];
}

export function describeException(details: Protocol.Runtime.ExceptionDetails): { text: string; stack: string[] } {
  const { text, exception } = details;
  const thrown = exception && formatValue(exception).replace(/\n {4}at .*/g, "");
  return {
    text: thrown ? `${text.replace(/^(Uncaught(?: \(in promise\))?).*/s, "$1")} ${thrown}` : text,
    stack: stackOf(details, MAX_FRAMES),
  };
}

export function formatArguments(args: Protocol.Runtime.RemoteObject[]): string {
  const [first, ...rest] = args;
  if (typeof first?.value !== "string") return args.map(formatValue).join(" ");
  const message = first.value.replace(/%[sdifoOc]/g, (specifier) => {
    const value = rest.shift();
    return !value ? specifier : specifier === "%c" ? "" : formatValue(value);
  });
  return [message, ...rest.map(formatValue)].join(" ");
}

function formatValue({ type, subtype, value, description, preview }: Protocol.Runtime.RemoteObject): string {
  if (value !== undefined) return String(value);
  if (subtype === "error" && description) return description.replace(SHIM_FRAME, "");
  if (!preview || (subtype && subtype !== "array")) return description ?? type;
  const items = preview.properties.map((property) => {
    const shown = property.type === "string" ? JSON.stringify(property.value) : property.value;
    return subtype ? shown : `${property.name}: ${shown}`;
  });
  const list = [...items, ...(preview.overflow ? ["…"] : [])].join(", ");
  return subtype ? `[${list}]` : `{${list}}`;
}
