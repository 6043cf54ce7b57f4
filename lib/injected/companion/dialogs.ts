/** Without a debugger nothing can answer a dialog, and Chrome silently dismisses those of a window in the background. */

export const DIALOG_EVENT = "lattices-dialog";

/**
 * Runs in the page's own world, from its source text. For the length of one action it answers dialogs, and reports
 * them and blocked popups. A report with no detail ends that.
 */
export function answerDialogs(eventName: string, accept: boolean, forMs: number): void {
  const originals = { alert, confirm, prompt, open };
  const report = (type: string, message: unknown): void =>
    void performance.dispatchEvent(new CustomEvent(eventName, { detail: `${type} ${message ?? ""}` }));
  let ended = false;
  const standIns = Object.entries(originals).map(([name, original]) => {
    const apply = (native: (...args: never[]) => unknown, self: unknown, args: unknown[]): unknown => {
      if (ended) return Reflect.apply(native, self, args);
      if (name === "open") {
        const opened = Reflect.apply(native, self, args);
        if (!opened) report("popup", "");
        return opened;
      }
      report(name, args[0]);
      return { confirm: accept, prompt: accept ? String(args[1] ?? "") : null }[name];
    };
    const standIn = new Proxy(original, { apply });
    Reflect.set(window, name, standIn);
    return { name, original, standIn };
  });
  const end = (event?: Event): void => {
    if ((event as CustomEvent | undefined)?.detail) return;
    ended = true;
    performance.removeEventListener(eventName, end);
    for (const { name, original, standIn } of standIns)
      if (Reflect.get(window, name) === standIn) Reflect.set(window, name, original);
  };
  performance.addEventListener(eventName, end);
  setTimeout(end, forMs);
}
