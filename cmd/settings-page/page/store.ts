import type { Api, Change } from "../protocol.ts";
import { announce } from "./dom.ts";

const TOKEN = new URLSearchParams(location.search).get("token");

export async function callApi<R extends keyof Api>(route: R, body: Parameters<Api[R]>[0]): Promise<ReturnType<Api[R]>> {
  const request = { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(body ?? {}) };
  const response = await fetch(`/api/${route}`, request).catch(() => {
    throw new Error("This page's command has ended. Run `lattices config` again.");
  });
  if (response.ok) return response.json();
  if (response.status !== 400) throw new Error(await response.text());
  const { message, next } = await response.json();
  throw new Error(`${message} ${next}`);
}

/** Passes a route's responses to its listeners. A response that arrives after a newer one is dropped. */
function feed<R extends "settings" | "lanes" | "activity" | "sources">(route: R) {
  const listeners: ((data: ReturnType<Api[R]>) => void)[] = [];
  let [lastSent, lastShown] = [0, 0];
  return {
    on: (listener: (typeof listeners)[number]): void => void listeners.push(listener),
    async refresh(): Promise<void> {
      const id = ++lastSent;
      const data = await callApi(route, undefined);
      if (id < lastShown) return;
      lastShown = id;
      for (const listener of listeners) listener(data);
    },
  };
}

export const settings = feed("settings");
export const lanes = feed("lanes");
export const activity = feed("activity");
export const sources = feed("sources");

let saving: Promise<unknown> = Promise.resolve();

/** Saves changes in order. After the last one the settings are reloaded, so a rejected change is undone on screen. */
export async function save(change: Change): Promise<void> {
  const saved = saving.then(() => callApi("save", change));
  const mine = saved.catch(() => {});
  saving = mine;
  await mine;
  if (saving === mine) await settings.refresh();
  await saved;
  announce("Saved to config.yaml");
  await lanes.refresh();
}
