import { TIMER_EVENT } from "../page-api/types.ts";

/**
 * The only code of ours in the page's own world: our world cannot see the page's timers, so this reports them.
 * It adds no global, and keeps the built-ins that it needs from before the page can patch them.
 */

const { apply, defineProperty } = Reflect;
const NativeEvent = CustomEvent;
const dispatch = performance.dispatchEvent.bind(performance);

function report(detail: string): void {
  dispatch(new NativeEvent(TIMER_EVENT, { detail }));
}

type Starter = "setTimeout" | "setInterval" | "requestAnimationFrame";
type Stopper = "clearTimeout" | "clearInterval" | "cancelAnimationFrame";
type Native = (...args: unknown[]) => number;

function intercept(name: Starter | Stopper, call: (native: Native, self: unknown, args: unknown[]) => unknown): void {
  defineProperty(window, name, { value: new Proxy(window[name] as Native, { apply: call }) });
}

function shim(start: Starter, stop: Stopper, kind: string, prefix: string): void {
  intercept(start, (native, self, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(native, self, args);
    args[0] = function (this: unknown, ...given: unknown[]): unknown {
      report(`run ${id}`);
      try {
        return apply(callback, this, given);
      } finally {
        report(`end ${id}`);
      }
    };
    const handle: number = apply(native, self, args);
    const id = prefix + handle;
    const delay = args[1];
    report(`set ${id} ${kind} ${typeof delay === "number" || typeof delay === "string" ? +delay | 0 : 0}`);
    return handle;
  });
  intercept(stop, (native, self, args) => {
    if (typeof args[0] === "number") report(`clear ${prefix}${args[0]}`);
    return apply(native, self, args);
  });
}

shim("setTimeout", "clearTimeout", "timeout", "t");
shim("setInterval", "clearInterval", "interval", "t");
shim("requestAnimationFrame", "cancelAnimationFrame", "frame", "f");
