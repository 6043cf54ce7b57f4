import type { IdentityView, SessionView } from "../protocol.ts";
import { badge, card, dataTable, empty, h, note, redraw, section } from "./dom.ts";
import { activity } from "./store.ts";

const STATES = { stopped: "Stopped", driven: "Running", manual: "Open for you" };

function identityRow({ name, state, seeded, allow, problem }: IdentityView): HTMLElement[] {
  const domains = seeded?.map((domain) => h("code", { class: "chip" }, domain)) ?? [
    h("span", { class: "note" }, "None"),
  ];
  return [
    h("div", {}, h("strong", {}, name), allow && note(`Only ${allow.join(", ")}`)),
    badge(STATES[state], state === "stopped" ? "plain" : "good"),
    problem ? h("p", { class: "problem" }, problem) : h("div", { class: "chips" }, ...domains),
  ];
}

export function identitiesSection(): HTMLElement {
  const list = card();
  activity.on(({ identities }) =>
    redraw(list, identities, () => [
      identities.length > 0
        ? dataTable(["Identity", "State", "Seeded domains"], identities.map(identityRow))
        : empty("None yet. Importing cookies makes one, and so does an agent's first page."),
    ]),
  );
  const lead = "Each is a Chrome profile of its own, apart from your everyday browser.";
  return section("identities", "Identities", lead, list);
}

function sessionCard({ session, identity, tabs }: SessionView): HTMLElement {
  const rows = tabs.map(({ tab, title, url }) => [tab, h("bdi", {}, title ?? "Untitled"), h("code", {}, url)]);
  return card(
    h("header", {}, h("h3", {}, session), badge(identity)),
    rows.length > 0 ? dataTable(["Tab", "Title", "Address"], rows) : empty("No open tab."),
  );
}

export function sessionsSection(): HTMLElement {
  const cards = h("div", { class: "stack" });
  activity.on(({ sessions }) =>
    redraw(cards, sessions, () =>
      sessions.length > 0 ? sessions.map(sessionCard) : [card(empty("No agent is using a browser."))],
    ),
  );
  return section("sessions", "Live sessions", "The agents and terminals that are using a browser now.", cards);
}
