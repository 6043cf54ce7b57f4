import { afterAll, beforeAll } from "bun:test";
import { refOf, sharedUser } from "./lattices.ts";
import { startSite } from "./site.ts";

/** In a test page, `hit(what)` tells the server that something happened. */
export const HIT = `<script>const send = fetch.bind(window); function hit(what) { send("/hit", { method: "POST", body: what }).then((r) => r.text()); }</script>`;

/** A session in the shared browser and a site, for the tests of one file. */
export function usePages(connectOptions = {}) {
  const site = startSite();
  site.route("/hit", () => new Response("ok"));
  let agent;
  let seen = 0;
  beforeAll(async () => {
    agent = await sharedUser().connect(connectOptions);
  });
  afterAll(() => agent.close());
  const call = (tool, args = {}) => agent.call(tool, args);
  /** What pages have reported since the last look. */
  const hits = () => {
    const all = site.received("/hit").map(({ body }) => body);
    const fresh = all.slice(seen);
    seen = all.length;
    return fresh;
  };
  return {
    site,
    call,
    hits,
    fail: (tool, args = {}) => agent.fail(tool, args),
    attempt: (tool, args = {}) => agent.attempt(tool, args),
    /** The address of a page that can `hit`. */
    page: (body, host = undefined) => site.page(HIT + body, host),
    open(body, args = {}) {
      hits();
      return call("open", { url: site.page(HIT + body), ...args });
    },
    /** Works as an agent does: picks a ref by its visible name, and acts on it. */
    click: (reply, name, nth = 0) => call("click", { ref: refOf(reply, name, nth) }),
    fill: (reply, name, value) => call("fill", { ref: refOf(reply, name), value }),
  };
}

/** A reply's text without the refs' numbers, which depend on earlier tests. */
export function plain(text) {
  return text.replace(/\be\d+\b/g, "e").trimEnd();
}

/** A route that answers only when told to. */
export function gate(site, path, answer) {
  const { promise, resolve } = Promise.withResolvers();
  site.route(path, () => promise.then(() => answer));
  return resolve;
}

/** For a call that is meant to run out of time: long enough for a loaded machine to find out why it cannot succeed. */
export const DOOMED = { waitMs: 2000 };
