export interface ChromeOptions {
  userDataDir: string;
  headless: boolean;
  /** More switches, and URLs to open. */
  extraArguments?: readonly string[];
}

/** What every launch gets, with or without a debugger. */
export function baseArguments({ userDataDir, headless }: ChromeOptions): string[] {
  return [
    `--user-data-dir=${userDataDir}`,
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    // Chrome keeps session cookies across a restart only when it is restoring the last session.
    "--restore-last-session",
    // localStorage reaches the disk after 1 s. Otherwise it takes 5 s, and a site gets about one write a minute.
    "--enable-aggressive-domstorage-flushing",
    ...(headless ? ["--headless", "--screen-info={1920x1080}", "--mute-audio"] : []),
    // Chrome refuses to start as root with its sandbox on.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ];
}

const DISABLED_FEATURES = [
  // A page restored from this cache sends no events for its frames.
  "BackForwardCache",
  // These start renderers for the address bar, which slows the first page.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxFullPopup",
  "PreloadTopChromeWebUI",
  // Chrome would defer the page's tasks until the frame after each input, which delays the reply.
  "DeferRendererTasksAfterInput",
  // Creating a frame host for each document, and keeping the old paint meanwhile, slow every navigation.
  "RenderDocument",
  "PaintHolding",
  "Translate",
  "MediaRouter",
  "OptimizationHints",
];

export const DRIVEN_ARGUMENTS: readonly string[] = [
  "--no-startup-window",
  // The debugging pipe sets navigator.webdriver, which makes sign-in pages refuse the user.
  "--disable-blink-features=AutomationControlled",
  // Without this, a click just after a load is dropped.
  "--allow-pre-commit-input",
  // Without this, a screenshot of a background tab hangs.
  "--enable-features=CDPScreenshotNewSurface",
  `--disable-features=${DISABLED_FEATURES.join(",")}`,
  // Chrome would retry a failed page by itself, after the agent has been told that it failed.
  "--disable-auto-reload",
  "--disable-backgrounding-occluded-windows",
  "--disable-renderer-backgrounding",
  "--disable-background-timer-throttling",
  "--disable-background-networking",
  "--disable-default-apps",
  "--disable-sync",
  "--disable-hang-monitor",
];
