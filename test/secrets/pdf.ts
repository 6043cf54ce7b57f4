import { inflateSync } from "node:zlib";

/** The addresses of the links in a PDF that Chrome printed, its title and its text. */
export function readPdf(bytes) {
  const source = bytes.toString("latin1");
  const streams = [...source.matchAll(/\/FlateDecode[^>]*?\/Length (\d+)[^>]*>>\s*stream\r?\n/g)].map((match) => {
    const start = match.index + match[0].length;
    return inflateSync(bytes.subarray(start, start + Number(match[1]))).toString("latin1");
  });
  const strings = (key) =>
    [...source.matchAll(new RegExp(`/(?:${key}) *(?:\\(((?:\\\\.|[^\\\\)])*)\\)|<([\\dA-F]+)>)`, "gi"))]
      .map(([, literal, hex]) => literal ?? fromUtf16(hex))
      .join("\n");
  const glyphs = streams
    .filter((stream) => /\bBT\b/.test(stream) && /\bTf\b/.test(stream))
    .flatMap((stream) => [...stream.matchAll(/<([\dA-F]+)>(?= ?T[jJ]| ?-?[\d.]|\])/gi)].map(([, hex]) => hex))
    .join("");
  // All the glyphs are read in each font in turn, which spares working out which font draws which.
  const text = streams.filter((stream) => stream.includes("begincmap")).map((cmap) => decode(glyphs, cmap));
  return { links: strings("URI"), title: strings("Title"), text: [...text, strings("Alt|ActualText")].join("\n") };
}

function fromUtf16(hex) {
  return Buffer.from(hex, "hex").swap16().toString("utf16le");
}

function decode(glyphs, cmap) {
  const letters = new Map();
  const rows = (kind) =>
    [...cmap.matchAll(new RegExp(`begin${kind}\\n(.*?)\\nend${kind}`, "gs"))]
      .flatMap(([, block]) => block.split("\n"))
      .map((row) => row.match(/[\dA-F]+/gi));
  const number = (hex) => Number.parseInt(hex, 16);
  for (const [glyph, letter] of rows("bfchar")) letters.set(number(glyph), fromUtf16(letter));
  for (const [first, last, letter] of rows("bfrange").map((row) => row.map(number)))
    for (let glyph = first; glyph <= last; glyph++) letters.set(glyph, String.fromCodePoint(letter + glyph - first));
  return glyphs.replace(/.{4}/g, (glyph) => letters.get(number(glyph)) ?? "");
}
