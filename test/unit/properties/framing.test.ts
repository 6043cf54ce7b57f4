import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { splitMessages } from "../../../lib/base/framing.ts";
import { holds, textOf } from "./holds.ts";

const messages = fc.array(textOf(["a", "é", "😀", "\r", "{", "long ".repeat(40)]), { maxLength: 8 });
const cuts = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });

function feed(receive, sent, delimiter, sizes) {
  const stream = Buffer.from(sent.map((message) => message + String.fromCharCode(delimiter)).join(""));
  for (let [start, turn] = [0, 0]; start < stream.length; turn++) {
    const end = start + sizes[turn % sizes.length];
    receive(stream.subarray(start, end));
    start = end;
  }
}

test("messages come out as they went in, wherever the stream is cut", async () => {
  await holds(
    fc.property(messages, fc.constantFrom(0, 10), cuts, (sent, delimiter, sizes) => {
      const received = [];
      feed(
        splitMessages(delimiter, 10_000, (message) => received.push(message)),
        sent,
        delimiter,
        sizes,
      );
      expect(received).toEqual(sent);
    }),
  );
});

test("a message past the limit throws or is reported by its edges, and costs no other message", async () => {
  const isLong = (message) => Buffer.byteLength(message) > 400;
  await holds(
    fc.property(messages, cuts, (bodies, sizes) => {
      const sent = bodies.map((body, index) => `${index}<${body}>${index}`);
      const received = [];
      const onOversize = (start, end) => received.push([start.slice(0, 2), end.slice(-2)]);
      feed(
        splitMessages(10, 400, (message) => received.push(message), onOversize),
        sent,
        10,
        sizes,
      );
      expect(received).toEqual(sent.map((message, index) => (isLong(message) ? [`${index}<`, `>${index}`] : message)));
      if (sent.some(isLong)) expect(() => feed(splitMessages(10, 400, String), sent, 10, sizes)).toThrow(RangeError);
    }),
  );
});
