import {
  COMMON_METHODS,
  CONSTRUCTORS,
  ITERABLE_METHODS,
  METHODS,
  SCRATCH_METHODS,
  SCRATCH_SETTERS,
  SETTERS,
} from "./allowlist.ts";
import { isScratch } from "./copies.ts";
import { interfaceOf, isNode } from "./nodes.ts";
import { mask } from "./secret-fields.ts";
import { type Native, PROPERTY_FILTERS, SUBSTITUTES } from "./substitutes.ts";
import { checkAttribute, checkMarkup } from "./violations.ts";

/** Decides what a script may do with the browser's real objects. Reading is allowed; the rest must be listed. */

export const REFUSED = Symbol("refused");
export type Call = (self: unknown, args: unknown[]) => unknown;

export function readProperty(real: object, name: string | undefined, key: PropertyKey): unknown {
  const value: unknown = (real as Record<PropertyKey, unknown>)[key];
  if (name === "Storage") return typeof value === "string" && typeof key === "string" ? mask(value) : value;
  const filter = PROPERTY_FILTERS.get(key);
  return filter ? filter(real, value) : value;
}

export function assign(real: object, key: PropertyKey, value: unknown): boolean | typeof REFUSED {
  if (SETTERS.has(`${interfaceOf(real)}.${String(key)}`)) return Reflect.set(real, key, value);
  if (!SCRATCH_SETTERS.has(key) || !isScratch(real)) return REFUSED;
  const text = `${value ?? ""}`;
  if (key === "innerHTML") checkMarkup(text);
  if (key === "href") checkAttribute(real, key);
  return Reflect.set(real, key, text);
}

/** How to call the method that `holder` defines as `key`. */
export function methodCall(holder: object, key: PropertyKey, native: Native): Call {
  const owner = typeof holder === "function" ? holder.name : interfaceOf(holder);
  const member = `${owner}.${String(key)}`;
  const substitute = SUBSTITUTES.get(member);
  if (substitute) return (self, args) => substitute(self as never, args as never, native);
  if (SCRATCH_METHODS.has(member)) {
    return (self, args) =>
      isScratch(self) && args.filter(isNode).every(isScratch) ? Reflect.apply(native, self, args) : REFUSED;
  }
  const isCommon = COMMON_METHODS.has(key) || (ITERABLE_METHODS.has(key) && Object.hasOwn(holder, Symbol.iterator));
  const isAllowed = METHODS.has(member) || (isCommon && interfaceOf(holder) !== undefined);
  return isAllowed ? (self, args) => Reflect.apply(native, self, args) : () => REFUSED;
}

export function construct(native: Native, args: unknown[]): unknown {
  const substitute = SUBSTITUTES.get(`new ${native.name}`);
  if (substitute) return substitute(undefined as never, args as never, native);
  return CONSTRUCTORS.has(native.name) ? Reflect.construct(native, args) : REFUSED;
}
