import { html, startSite } from "../support/site.ts";

/** Runs in the page, and puts each value wherever a careless application would. */
async function repeat(values) {
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
  const post = (path, body) => fetch(path, { method: "POST", body }).then((answer) => answer.text());
  const spell = (value) => [
    encodeURIComponent(value),
    encodeURIComponent(value).replace(/%../g, (code) => code.toLowerCase()),
    String(new URLSearchParams({ v: value })),
    JSON.stringify(value),
    ...["", "a", "ab"].map((before) => base64(`${before}${value}!`)),
    base64(`a${value}`).replaceAll("+", "-").replaceAll("/", "_"),
  ];
  const [shown, form] = [document.querySelector("#shown"), document.forms[0]];
  const all = values.map((one) => ({ ...one, value: one.value ?? form.elements[one.field].value }));
  for (const { value, visible, encoded, short } of all) {
    const query = `?v=${encodeURIComponent(value)}`;
    const spellings = encoded ? spell(value) : [];
    add(shown, "a", { href: `/item${query}`, textContent: "Item" });
    await post(`/echo${query}`, JSON.stringify({ v: value, spellings }));
    if (short) continue;
    if (visible) add(shown, "pre", { textContent: `Seen ${value}` });
    // With no `alt`, an audit quotes it.
    add(shown, "img", { width: 4, height: 4 }).dataset.v = value;
    console.log("Logged", value, { v: value });
    if (encoded) console.info(spellings.join(" "));
    reportError(new Error(`Refused ${value}`));
    performance.mark(value);
  }
  await post("/echo", new URLSearchParams(new FormData(form)));
  await post("/echo", new FormData(form));
  await post("/exchange", new URLSearchParams(await (await fetch("/grant")).json()));
  await (await fetch(`/missing${location.search}`)).text();
  const prose = all.filter(({ short }) => !short);
  document.title = prose.flatMap(({ value, visible }) => (visible ? value : [])).join(" ");
  document.querySelector("#tell").onclick = () => alert(prose.map(({ value }) => value).join(" "));
  add(shown, "p", { textContent: "Repeated" });
}

/**
 * A page with something for every tool to act on. Its Repeat button spreads what was typed in `fields`, and `values`.
 * Each is `visible` if it also goes in the text and title, `encoded` if it also goes out in other spellings, and `short`
 * if it goes only in addresses and bodies. `grant` and `exchange` are JSON answers, and the first is posted back as a form.
 */
export function startApp({ login, query, fields, values, hidden, cookies, storage, headers, grant, exchange }) {
  const site = startSite();
  const literal = (value) => JSON.stringify(value).replaceAll("<", "\\u003c");
  const planted = [...fields.map(({ value: _, ...field }, index) => ({ ...field, field: `f${index}` })), ...values];
  const body = `<title>Orders</title><link rel=icon href=data:,><h1>Orders</h1>
    <button id=repeat>Repeat</button> <button id=tell>Tell</button> <button id=idle>Idle</button>
    <input id=note aria-label=Note> <input id=file type=file aria-label=File>
    <p id=zone ondragover="return false" ondrop="return false">Zone</p>
    <form>${fields.map(({ label, attributes = "" }, index) => `<label>${label} <input name=f${index} ${attributes}></label>`).join("")}
    ${Object.entries(hidden)
      .map(([name, value]) => `<input type=hidden name=${name} value="${value}">`)
      .join("")}</form>
    <div id=shown></div><div style="height:2000px"></div>
    <script>Object.assign(localStorage, ${literal(storage)});
    fetch("/me", { headers: ${literal(headers)} }).then((answer) => answer.text());
    document.querySelector("#repeat").onclick = () => (${repeat})(${literal(planted)})</script>`;
  site.route("/orders", () => {
    const page = html(body);
    for (const cookie of cookies) page.headers.append("set-cookie", cookie);
    return page;
  });
  site.route("/me", () => Response.json({ name: "Ada" }));
  site.route("/echo", async (request) => new Response(await request.text()));
  site.route("/grant", () => Response.json(grant));
  site.route("/exchange", () => Response.json(exchange));
  site.route("/loop", ({ url }) => Response.redirect(url));
  const attachment = (name) => ({ headers: { "content-disposition": `attachment; filename=${name}` } });
  site.route("/report", () => new Response("Report", attachment("report.bin")));
  site.route("/endless", () => {
    const stream = new ReadableStream({ start: (controller) => controller.enqueue(new Uint8Array(4096)) });
    return new Response(stream, attachment("endless.bin"));
  });
  return {
    site,
    entrance: site.page("<a href=/orders>Orders</a>").replace("//", `//${login}`),
    url: (path = "/orders") => site.url(path + query),
    fields: fields.map(({ label, value }) => ({ name: label, value })),
  };
}
