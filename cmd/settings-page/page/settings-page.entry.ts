import { identitiesSection, sessionsSection } from "./activity.ts";
import { h, problemLine, toast } from "./dom.ts";
import { importSection } from "./import.ts";
import { lanesSection } from "./lanes.ts";
import { permissionsSection } from "./permissions.ts";
import { activity, lanes, settings, sources } from "./store.ts";

const POLL_INTERVAL_MS = 1500;

const sections = [lanesSection(), permissionsSection(), identitiesSection(), importSection(), sessionsSection()];
const links = sections.map(({ id, firstChild }) => h("a", { href: `#${id}` }, firstChild?.textContent ?? ""));
const footer = h("footer");
const { element: problem, watch } = problemLine();
const brand = h("h1", {}, h("span", { class: "mark" }), "lattices");
document.body.append(
  h("aside", {}, brand, h("nav", { "aria-label": "Sections" }, ...links), footer),
  h("main", {}, problem, ...sections),
  toast,
);

settings.on(({ path, version }) =>
  footer.replaceChildren("Changes are saved at once to ", h("code", {}, path), h("p", {}, `Version ${version}`)),
);

let isWaitingForChrome = false;
lanes.on(({ claude }) => {
  isWaitingForChrome = claude.state !== "ready" && claude.state !== "disabled";
});

function refresh(...feeds: { refresh(): Promise<void> }[]): Promise<boolean> {
  return watch(Promise.all(feeds.map((feed) => feed.refresh())));
}

/** Checking the lanes starts a program, so it is repeated only while the user may be starting Chrome. */
async function poll(): Promise<void> {
  const ok = document.hidden || (await refresh(activity, ...(isWaitingForChrome ? [lanes] : [])));
  setTimeout(ok ? poll : start, POLL_INTERVAL_MS);
}

async function start(): Promise<void> {
  const ok = await refresh(settings, lanes, activity, sources);
  setTimeout(ok ? poll : start, POLL_INTERVAL_MS);
}

// config.yaml may have been edited meanwhile.
addEventListener("focus", () => void refresh(settings, lanes));
void start();
