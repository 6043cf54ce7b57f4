import { refuse } from "./run.ts";

/**
 * The language's own objects, which a script shares with the membrane. They are frozen, or a script could replace
 * `Array.prototype.map` and be handed the page's real objects.
 */

/** Without `eval`, and without what calls back later: `Atomics`, `FinalizationRegistry` and `WebAssembly`. */
const GLOBALS = `AggregateError Array ArrayBuffer BigInt BigInt64Array BigUint64Array Boolean DataView Date Error
  EvalError Float16Array Float32Array Float64Array Function Int16Array Int32Array Int8Array Intl Iterator JSON Map Math
  Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set String Symbol SyntaxError Temporal TypeError
  URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet decodeURI decodeURIComponent
  encodeURI encodeURIComponent escape isFinite isNaN parseFloat parseInt unescape`.split(/\s+/);

export function isObject(value: unknown): value is object {
  // `typeof document.all` is "undefined".
  return Object(value) === value;
}

function refuseToCompile(): never {
  return refuse("Function()");
}

/** Freezes them, and returns them all. */
export function freezeIntrinsics(): Set<unknown> {
  const functionKinds = [() => {}, async () => {}, function* () {}, async function* () {}].map(Object.getPrototypeOf);
  // Code that is compiled from a string would see the real global object.
  for (const prototype of functionKinds) {
    const value = Object.assign(refuseToCompile.bind(undefined), { prototype });
    Object.defineProperty(prototype, "constructor", { value });
  }
  Reflect.set(globalThis, "Function", Function.prototype.constructor);
  // `RegExp.input` and its like would show the last text that was matched here, which may be a secret.
  for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(RegExp))) {
    if (get) Object.defineProperty(RegExp, key, { get: () => refuse(`RegExp.${key}`), set: undefined });
  }
  const values = [
    ...keepAssignable(Object.prototype, Object.getOwnPropertyNames(Object.prototype)),
    ...keepAssignable(Error.prototype, ["toString"]),
    ...[Error, RangeError, SyntaxError, TypeError].flatMap(({ prototype }) =>
      keepAssignable(prototype, ["name", "message"]),
    ),
    ...keepAssignable(Promise.prototype, ["then"]),
  ];
  const iterators = [[], "", new Map(), new Set()].map((iterable) => iterable[Symbol.iterator]());
  const globals = GLOBALS.map((name): unknown => Reflect.get(globalThis, name));
  const intrinsics = new Set([...globals, ...functionKinds, ...values, ...iterators].filter(isObject));
  for (const intrinsic of intrinsics) {
    const parts = Reflect.ownKeys(Object.freeze(intrinsic)).flatMap((key): unknown[] =>
      Object.values(Object.getOwnPropertyDescriptor(intrinsic, key) ?? {}),
    );
    for (const part of [Object.getPrototypeOf(intrinsic), ...parts]) if (isObject(part)) intrinsics.add(part);
  }
  return intrinsics;
}

/** A frozen prototype makes `counts["constructor"] = 1` throw, unless the property is an accessor. */
function keepAssignable(prototype: object, keys: string[]): unknown[] {
  return keys
    .filter((key) => key !== "__proto__")
    .map((key) => {
      const inherited: unknown = Reflect.get(prototype, key);
      Object.defineProperty(prototype, key, {
        get: () => inherited,
        set(this: object, value: unknown) {
          Object.defineProperty(this, key, { value, writable: true, enumerable: true, configurable: true });
        },
      });
      return inherited;
    });
}
