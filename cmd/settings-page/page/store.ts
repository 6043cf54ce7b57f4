import type { FailureData } from "../../../lib/base/failure.ts";
import type { Route, RouteParams, RouteResult } from "../api.ts";
import { announce } from "./dom.ts";

const TOKEN = new URLSearchParams(location.search).get("token");

export async function ask<R extends Route>(route: R, params: RouteParams<R>): Promise<RouteResult<R>> {
  const request = { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(params) };
  const response = await fetch(`/api/${route}`, request).catch(() => {
    throw new Error("This page's command has ended. Run `lattices config` again.");
  });
  if (response.ok) return response.json();
  if (response.status !== 400) throw new Error(await response.text());
  const { message, next } = (await response.json()) as FailureData;
  throw new Error(`${message} ${next}`);
}

/** The latest answer of one route, for all who show it. */
class Feed<R extends "settings" | "lanes" | "activity" | "sources"> {
  readonly #route: R;
  readonly #listeners: ((data: RouteResult<R>) => void)[] = [];
  #asked = 0;
  #shown = 0;

  constructor(route: R) {
    this.#route = route;
  }

  on(listener: (data: RouteResult<R>) => void): void {
    this.#listeners.push(listener);
  }

  async refresh(): Promise<void> {
    const turn = ++this.#asked;
    const data = await ask(this.#route, {} as RouteParams<R>);
    if (turn < this.#shown) return;
    this.#shown = turn;
    for (const listener of this.#listeners) listener(data);
  }
}

export const settings = new Feed("settings");
export const lanes = new Feed("lanes");
export const activity = new Feed("activity");
export const sources = new Feed("sources");

let saving: Promise<unknown> = Promise.resolve();

/** Changes are saved in the order they were made. Afterwards the page shows the file, whether or not it took them. */
export async function save(change: RouteParams<"save">): Promise<void> {
  const saved = saving.then(() => ask("save", change));
  const mine = saved.catch(() => {});
  saving = mine;
  await mine;
  if (saving === mine) await settings.refresh();
  await saved;
  announce("Saved to config.yaml");
  await lanes.refresh();
}
