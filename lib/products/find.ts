import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Desktop } from "../base/desktop.ts";
import { Failure } from "../base/failure.ts";
import { stdoutOf } from "../base/programs.ts";
import { commandCandidates, executableCandidates, PRODUCTS, type Product } from "./products.ts";

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const MAX_LAUNCHER_BYTES = 16_384;

/** The data folder of a Snap or Flatpak browser, which cannot reach hidden folders in the user's home. */
export function packageFolder(executable: string, { platform, home }: Desktop): string | undefined {
  if (platform !== "linux") return undefined;
  // Ubuntu's chromium-browser is a short script that starts the Snap.
  const script = statSync(executable).size < MAX_LAUNCHER_BYTES ? readFileSync(executable, "utf8") : "";
  const launcher = `${executable}\n${/^\s*exec .*/m.exec(script)?.[0] ?? ""}`;
  const snap = /\/snap\/bin\/([\w-]+)/.exec(launcher)?.[1];
  if (snap) return join(home, "snap", snap, "common");
  const flatpak = /(?:\/flatpak\/exports\/bin\/|flatpak run (?:-\S+ )*)([\w.-]+)/.exec(launcher)?.[1];
  return flatpak && join(home, ".var", "app", flatpak, "data");
}

/** An unconfined copy is preferred to a Snap or a Flatpak. */
export function findProduct(product: Product, desktop: Desktop): string | undefined {
  const found = executableCandidates(product, desktop).filter(isExecutable);
  return found.find((path) => !packageFolder(path, desktop)) ?? found[0];
}

/** The executable that the `chrome` setting names or, without one, the best that is installed. */
export function findChrome(configured: string | undefined, desktop: Desktop): string {
  if (configured) {
    const path = (isAbsolute(configured) ? [configured] : commandCandidates(configured, desktop)).find(isExecutable);
    if (path) return path;
    const next = "Set LATTICES_CHROME (or `chrome` in config.yaml) to a browser's executable, or unset it.";
    throw new Failure("chrome_not_found", `The configured browser ${configured} is not an executable file.`, next);
  }
  let confined: string | undefined;
  for (const product of PRODUCTS) {
    const path = product.engine === "chromium" ? findProduct(product, desktop) : undefined;
    if (path && !packageFolder(path, desktop)) return path;
    confined ??= path;
  }
  if (confined) return confined;
  const next = "Install Google Chrome or Chromium, or set LATTICES_CHROME to a browser's executable.";
  throw new Failure("chrome_not_found", "No Chrome, Chromium, Brave, Edge or Vivaldi is installed.", next);
}

/** Identifies an executable by its path or, for a wrapper script, by what `--version` prints. */
export async function productOf(executable: string, desktop: Desktop): Promise<Product | undefined> {
  const byPath = PRODUCTS.find((product) => executableCandidates(product, desktop).includes(executable));
  // On Windows, `--version` opens a window.
  if (byPath || desktop.platform === "win32") return byPath;
  const version = await stdoutOf(executable, ["--version"], { env: desktop.env, timeout: 5000 });
  return PRODUCTS.find((product) => version.startsWith(product.name));
}
