import { expect, test } from "bun:test";
import { startApp } from "./app.ts";
import { leaksIn, masksIn } from "./search.ts";
import { CARD, COMMIT, CVC, DOCUMENT_ID, jwt, ONE_TIME_CODE, PASSWORD, random, UUID } from "./values.ts";
import { walkCatalogue } from "./walk.ts";

const WALK_MS = 400_000;

const textOf = (outputs, place) => outputs.flatMap((one) => (one.place === place ? one.text : [])).join("\n");

/** The search would find nothing in a log, a file or a message that it never had. */
function expectAllKindsOfOutput(outputs) {
  const marks = {
    stderr: "browser_click",
    "daemon.log": "browser_click",
    "progress of start_replay": "click",
    "error of click": "ambiguous",
    get_recording: "Repeat",
    "traffic.har": "/exchange",
    "trace.json": "/exchange",
    "page.pdf links": "/item",
    "page.pdf text": "Repeated",
  };
  expect(Object.entries(marks).filter(([place, mark]) => !textOf(outputs, place).includes(mark))).toEqual([]);
}

test("the search finds a secret in each encoding, and its start alone", () => {
  const inUrl = encodeURIComponent(PASSWORD);
  const bytes = ["", "a", "ab"].map((before) => Buffer.from(`${before}${PASSWORD}!`));
  const texts = [
    inUrl,
    inUrl.replace(/%../g, (code) => code.toLowerCase()),
    inUrl.replaceAll("%20", "+"),
    JSON.stringify(JSON.stringify(PASSWORD)),
    Bun.escapeHTML(PASSWORD),
    ...bytes.flatMap((one) => [one.toString("base64"), one.toString("base64url")]),
    `${PASSWORD.slice(0, 12)}…`,
  ];
  const isFound = (text) => leaksIn([{ place: "text", text }], { PASSWORD, CVC }).length > 0;
  expect([...texts, `b=${CVC}`, `b%3D${CVC}`].filter((text) => !isFound(text))).toEqual([]);
  expect(["***", `12:00:00.${CVC}Z`, `4${CVC}1`].filter(isFound)).toEqual([]);
});

test(
  "no tool gives away a secret of any kind, in a reply, an error, a log or a file",
  async () => {
    const keyLines = [random("key 1", 64), random("key 2", 64)];
    const fence = (word) => `-----${word} ${["PRIVATE", "KEY"].join(" ")}-----`;
    const secrets = {
      password: PASSWORD,
      oneTimeCode: ONE_TIME_CODE,
      card: CARD,
      cvc: CVC,
      typedToken: random("typed"),
      urlPassword: random("url", 18),
      bearer: random("bearer"),
      apiKeyHeader: random("header"),
      cookie: random("cookie"),
      stored: random("stored"),
      formToken: `${random("form", 6)}+/${random("form token")}==`,
      jwt: jwt("ada"),
      jwtSignature: jwt("ada").split(".")[2],
      privateKey: keyLines[0],
      privateKeyEnd: keyLines[1],
      githubKey: ["ghp", random("github", 36)].join("_"),
      stripeKey: ["sk", "live", random("stripe", 24)].join("_"),
      urlCode: random("url code"),
      urlToken: random("url token"),
      bodyCode: random("body code"),
      bodyToken: random("body token"),
    };
    const known = { visible: true, encoded: true };
    const undisplayed = ["bearer", "apiKeyHeader", "cookie", "stored", "formToken"];
    const privateKey = [fence("BEGIN"), ...keyLines, fence("END")].join("\n");
    const app = startApp({
      login: `ada:${secrets.urlPassword}@`,
      query: `?code=${secrets.urlCode}&state=s1#access_token=${secrets.urlToken}`,
      fields: [
        { label: "Password", attributes: "type=password", value: PASSWORD, ...known },
        { label: "Digits", attributes: "autocomplete=one-time-code", value: ONE_TIME_CODE, short: true },
        { label: "Number", attributes: "autocomplete=cc-number", value: CARD, ...known },
        { label: "Check", attributes: "autocomplete=cc-csc", value: CVC, short: true },
        { label: "Access token", value: secrets.typedToken, ...known },
      ],
      values: [
        ...["urlPassword", "urlCode", "urlToken"].map((name) => ({ value: secrets[name], ...known })),
        ...undisplayed.map((name) => ({ value: secrets[name], encoded: true })),
        ...[secrets.jwt, privateKey, secrets.githubKey, secrets.stripeKey].map((value) => ({ value, visible: true })),
      ],
      hidden: { csrf_token: secrets.formToken },
      cookies: [`visit=${secrets.cookie}; HttpOnly`],
      storage: { auth_token: secrets.stored },
      headers: { authorization: `Bearer ${secrets.bearer}`, "x-api-key": secrets.apiKeyHeader },
      grant: { code: secrets.bodyCode, state: "s2" },
      exchange: { access_token: secrets.bodyToken },
    });
    const everyday = [{ name: "visit", value: secrets.cookie, url: "http://site.test/", httpOnly: true }];
    const { outputs, problems } = await walkCatalogue({ ...app, hasSecrets: true }, everyday);
    expect(problems).toEqual([]);
    expectAllKindsOfOutput(outputs);

    // The server got each one as it is, and the search finds it there.
    const sent = ["/echo", "/exchange"].flatMap(app.site.received).map(({ body }) => body);
    const { bodyToken: _, ...posted } = secrets;
    const found = leaksIn([{ place: "server", text: sent.join("\n") }], posted);
    expect(found.map((line) => line.split(" ")[1])).toEqual(Object.keys(posted));

    expect(leaksIn(outputs, secrets)).toEqual([]);
  },
  WALK_MS,
);

test(
  "every tool leaves ordinary data whole, in its replies and its files",
  async () => {
    const typed = { "Order id": UUID, "Zip code": "10115", "Issue key": "PROJ-123" };
    const values = [COMMIT, DOCUMENT_ID, "accepted", "dark-mode"];
    const grant = { code: "OUT_OF_STOCK", key: "row-1", sha: COMMIT, zip_code: "10115" };
    const exchange = { id: UUID, total_tokens: 1234, code: 404, document: DOCUMENT_ID };
    const query = `?id=${UUID}&zip_code=10115&key=PROJ-123&code=DE&page=2#/compare/${COMMIT}`;
    const app = startApp({
      login: "",
      query,
      fields: Object.entries(typed).map(([label, value]) => ({ label, value, visible: true })),
      values: values.map((value) => ({ value, visible: true })),
      hidden: { country_code: "DE", document: DOCUMENT_ID },
      cookies: ["consent=accepted", "theme=dark-mode"],
      storage: { last_commit: COMMIT },
      headers: { "x-request-id": UUID },
      grant,
      exchange,
    });
    const { outputs, problems } = await walkCatalogue(app, []);
    expect(problems).toEqual([]);
    expectAllKindsOfOutput(outputs);

    const all = [...Object.values(typed), ...values];
    const address = [app.url()];
    const bodies = [grant, exchange].map((json) => JSON.stringify(json));
    const expected = {
      open: address,
      navigate: address,
      tabs: address,
      get_url_and_title: address,
      click: all,
      snapshot: all,
      get_visible_text: all,
      query: all,
      get_dom_snapshot: all,
      console: all,
      eval: [...all, ...address],
      evaluate: [...all, ...address],
      get_recording: [...Object.values(typed), ...address],
      list_requests: all.map((value) => `/echo?v=${value}`),
      request: [...all, ...bodies],
      "traffic.har": [...all, ...bodies],
      "trace.json": all,
      "page.pdf links": all,
      "page.pdf text": all,
    };
    const missing = Object.entries(expected).flatMap(([place, wanted]) => {
      const text = textOf(outputs, place).replaceAll("\\", "");
      return wanted.filter((value) => !text.includes(value)).map((value) => `${place}: ${value}`);
    });

    const shortensAddresses = /^(?:wait_for_event|download|list_downloads|cancel_download)$/;
    const checked = outputs
      .filter(({ place }) => !shortensAddresses.test(place))
      .map(({ place, text, reply }) => {
        if (place === "request") return { place, text: withoutCookies(reply) };
        return { place, text: place === "traffic.har" ? withoutCookies(JSON.parse(text)) : text };
      });
    expect({ missing, masked: [...new Set(masksIn(checked))] }).toEqual({ missing: [], masked: [] });
  },
  WALK_MS,
);

/** A cookie header is a credential header, whatever it holds. */
function withoutCookies(data) {
  const isCookie = (name) => /^(?:set-)?cookies?$/i.test(name);
  return JSON.stringify(data, (key, value) => (isCookie(key) || isCookie(value?.name) ? undefined : value));
}
