import { ARGUMENT_TYPES } from "./allowlist.ts";
import { freezeIntrinsics, isObject } from "./intrinsics.ts";
import { interfaceOf, isNode } from "./nodes.ts";
import { assign, type Call, construct, methodCall, REFUSED, readProperty } from "./policy.ts";
import { Run, refuse } from "./run.ts";
import type { Native } from "./substitutes.ts";

/**
 * A script never holds an object of the browser's, only a proxy that asks the policy. The browser never holds an
 * object of the script's, only a copy. `wrap` takes a value to the script's side, and `unwrap` takes one back.
 */

const intrinsics = freezeIntrinsics();
const proxies = new WeakMap<object, object>();
const handlers = new WeakMap<object, Handler>();

function toError(thrown: unknown): Error {
  const { name = "Error", message = thrown } = Object(thrown) as Partial<Error>;
  return Object.assign(new Error(String(message)), { name: String(name) });
}

/** What the browser throws is an object of the browser's too. */
function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw toError(error);
  }
}

function holderOf(real: object, key: PropertyKey): object {
  let holder = real;
  while (!Object.hasOwn(holder, key)) holder = Object.getPrototypeOf(holder);
  return holder;
}

/** The language's own method, if that is what `holder` has. Another frame's copy of it would run on real objects. */
function intrinsicMethod(holder: object, key: PropertyKey, method: Native): unknown {
  if (typeof holder === "function") return holder.name === "" ? Reflect.get(Function.prototype, key) : undefined;
  if (Object.getPrototypeOf(holder) === null) return Reflect.get(Object.prototype, key);
  const isList = Object.hasOwn(holder, "length") && Object.hasOwn(holder, Symbol.iterator);
  if (isList && (key === Symbol.iterator || /^(?:entries|forEach|keys|values)$/.test(method.name)))
    return Reflect.get(Array.prototype, key);
  return key === "structuredClone" ? cloneData : undefined;
}

const cloneData = Object.freeze((value: unknown): unknown => guarded(() => structuredClone(value)));

class Handler implements ProxyHandler<object> {
  readonly real: object;
  readonly name: string | undefined;
  /** The property in which it was first found, to name it in a refusal. */
  readonly #key: string;
  call: Call | undefined;

  constructor(real: object, name: string | undefined, key: PropertyKey | undefined) {
    this.real = real;
    this.name = name;
    this.#key = typeof key === "string" ? key : (name ?? "object");
  }

  get label(): string {
    if (this.name?.endsWith("Element") && isNode(this.real))
      return Reflect.get(Element.prototype, "localName", this.real);
    return this.name === "Window" || (!this.name && /^(?:\d+|contentWindow)$/.test(this.#key)) ? "window" : this.#key;
  }

  get(_target: object, key: PropertyKey): unknown {
    // Not through `guarded`, as a closure for each read would slow down long loops.
    try {
      const value = readProperty(this.real, this.name, key);
      if (typeof value !== "function" || intrinsics.has(value)) return wrap(value, key);
      return proxies.get(value) ?? this.#method(key, value as Native);
    } catch (error) {
      throw toError(error);
    }
  }

  #method(key: PropertyKey, method: Native): unknown {
    const holder = holderOf(this.real, key);
    const intrinsic = intrinsicMethod(holder, key, method);
    if (intrinsic) return intrinsic;
    const proxy = wrap(method, key) as object;
    (handlers.get(proxy) as Handler).call = methodCall(holder, key, method);
    return proxy;
  }

  apply(_target: object, self: unknown, args: unknown[]): unknown {
    const receiver = handlers.get(self as object);
    return guarded(() => {
      const result = this.call ? this.call(receiver?.real, args.map(unwrap)) : REFUSED;
      if (result !== REFUSED) return wrap(result);
      return refuse(`${receiver ? `${receiver.label}.` : ""}${this.#key}()`);
    });
  }

  construct(_target: object, args: unknown[]): object {
    return guarded(() => {
      const result = construct(this.real as Native, args.map(unwrap));
      return result === REFUSED ? refuse(`new ${this.#key}()`) : (wrap(result) as object);
    });
  }

  set(_target: object, key: PropertyKey, value: unknown): boolean {
    return guarded(() => {
      const result = assign(this.real, key, unwrap(value));
      return result === REFUSED ? this.#refuseChange(key) : result;
    });
  }

  defineProperty(_target: object, key: PropertyKey): boolean {
    return guarded(() => this.#refuseChange(key));
  }

  deleteProperty(_target: object, key: PropertyKey): boolean {
    return guarded(() => refuse(`delete ${this.label}.${String(key)}`));
  }

  setPrototypeOf(): boolean {
    return guarded(() => this.#refuseChange("__proto__"));
  }

  preventExtensions(): boolean {
    return false;
  }

  #refuseChange(key: PropertyKey): never {
    return refuse(`${this.label}.${String(key)} =`);
  }

  has(_target: object, key: PropertyKey): boolean {
    return guarded(() => key in this.real);
  }

  ownKeys(): (string | symbol)[] {
    return guarded(() => Reflect.ownKeys(this.real));
  }

  getPrototypeOf(): object | null {
    return guarded(() => wrap(Object.getPrototypeOf(this.real)) as object | null);
  }

  /** Every property is described as an accessor that goes through a proxy, so no real getter or setter gets out. */
  getOwnPropertyDescriptor(target: object, key: PropertyKey): PropertyDescriptor | undefined {
    const found = guarded(() => Object.getOwnPropertyDescriptor(this.real, key));
    const handlerOf = (self: object): Handler => handlers.get(self) ?? this;
    return (
      found && {
        configurable: true,
        enumerable: found.enumerable,
        get(this: object): unknown {
          return handlerOf(this).get(target, key);
        },
        set(this: object, value: unknown): void {
          handlerOf(this).set(target, key, value);
        },
      }
    );
  }
}

/** Can be called and constructed, and has no fixed property that a proxy would have to report. */
const CALLABLE = Object.bind(undefined);
const UNCALLABLE = {};

export function wrap(value: unknown, key?: PropertyKey): unknown {
  if (!isObject(value)) return value;
  const known = proxies.get(value);
  if (known) return known;
  if (intrinsics.has(value)) return value;
  if (Array.isArray(value)) return Array.from(value, (item) => wrap(item));
  const name = interfaceOf(value);
  const data = name === undefined || !/^(?:HTML|SVG|CSS)/.test(name) ? copyOfData(value, name) : undefined;
  if (data) return data;
  const handler = new Handler(value, name, key);
  const proxy = new Proxy(typeof value === "function" ? CALLABLE : UNCALLABLE, handler);
  proxies.set(value, proxy);
  handlers.set(proxy, handler);
  return proxy;
}

/** The script's own copy of what is only data. */
function copyOfData(value: object, name: string | undefined): object | undefined {
  const prototype: object | null = Object.getPrototypeOf(value);
  if (!prototype) return undefined;
  if (name === "Promise") {
    return new Promise((resolve, reject) =>
      Run.current.follow(
        value as Promise<unknown>,
        (result) => resolve(wrap(result)),
        (error) => reject(toError(error)),
      ),
    );
  }
  if (name?.endsWith(" Iterator")) return Array.from(value as Iterable<unknown>, (item) => wrap(item)).values();
  if (name === "ArrayBuffer" || ArrayBuffer.isView(value) || value instanceof Date) return structuredClone(value);
  if (name !== undefined || typeof value === "function" || Object.getPrototypeOf(prototype) !== null) return undefined;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, wrap(item, key)]));
}

function unwrap(value: unknown): unknown {
  if (!isObject(value)) return value;
  const handler = handlers.get(value);
  if (handler && (ARGUMENT_TYPES.has(handler.name ?? "") || isNode(handler.real))) return handler.real;
  if (typeof value === "function") return callbackFor(value as Native);
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return bytesOf(value);
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, (item) => unwrap(item));
  if (handler || value.toString !== Object.prototype.toString) return String(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unwrap(item)]));
}

function bytesOf(value: object): unknown {
  const copy = structuredClone(value);
  return ArrayBuffer.isView(copy) || copy instanceof ArrayBuffer ? copy : undefined;
}

function callbackFor(callback: Native): Native {
  return (...args) =>
    guarded(() => {
      const result = callback(...args.map((arg) => wrap(arg)));
      // The browser wants at most a number or a string, as from a node filter.
      return isObject(result) ? undefined : result;
    });
}
