const SHORT_CHARS = 8;
const CUT_CHARS = 12;

/** The part of the base64 that `value` alone decides, when `offset` bytes come before it. */
function base64At(value, offset, alphabet) {
  const bytes = Buffer.concat([Buffer.alloc(offset), Buffer.from(value)]);
  return bytes.toString(alphabet).slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
}

function spellingsOf(value) {
  const inText = value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return [
    ["plain", value],
    ["URL-encoded", encodeURIComponent(value)],
    ["URL-encoded", encodeURI(value)],
    ["form-encoded", new URLSearchParams({ "": value }).toString().slice(1)],
    ["JSON-escaped", JSON.stringify(value).slice(1, -1)],
    ["HTML-escaped", inText],
    ["HTML-escaped", inText.replaceAll('"', "&quot;")],
    ["HTML-escaped", value.replaceAll("&", "&amp;").replaceAll('"', "&quot;")],
    ...["base64", "base64url"].flatMap((name) => [0, 1, 2].map((offset) => [name, base64At(value, offset, name)])),
  ];
}

/** Without case or backslashes, so that `%2f` is `%2F`, and no depth of JSON, YAML or Markdown quoting hides a value. */
const flatten = (text) => text.replaceAll("\\", "").toLowerCase();

function find(flat, value) {
  if (value.length <= SHORT_CHARS) {
    // So few characters also occur by chance, inside a number or an id.
    const index = flat.search(new RegExp(`(?:(?<![\\w.-])|(?<=%[\\da-f]{2}))${flatten(value)}(?![\\w-])`));
    return index < 0 ? undefined : { how: "plain", index };
  }
  const cuts = spellingsOf(value.slice(0, CUT_CHARS)).map(([how, text]) => [`cut, ${how}`, text]);
  for (const [how, text] of [...spellingsOf(value), ...cuts]) {
    const index = flat.indexOf(flatten(text));
    if (index >= 0) return { how, index };
  }
}

/** A line for each secret in each place. `outputs` is a list of `{place, text}`, and `secrets` has values by name. */
export function leaksIn(outputs, secrets) {
  const leaks = new Map();
  for (const { place, text } of outputs) {
    const flat = flatten(text);
    for (const [name, value] of Object.entries(secrets)) {
      const key = `${place}: ${name}`;
      const found = !leaks.has(key) && find(flat, value);
      if (found) leaks.set(key, `${key} (${found.how}) in ${excerpt(flat, found.index)}`);
    }
  }
  return [...leaks.values()];
}

/** A line for each output that holds a mask. */
export function masksIn(outputs) {
  return outputs.flatMap(({ place, text }) => {
    const flat = text.replaceAll("\\", "");
    const index = flat.search(/\*\*\*|(?:%2A){3}/i);
    return index < 0 ? [] : `${place}: ${excerpt(flat, index)}`;
  });
}

function excerpt(text, index) {
  return text.slice(Math.max(0, index - 30), index + 30).replace(/\s+/g, " ");
}
