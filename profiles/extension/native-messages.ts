/** Chrome's native messaging: a four-byte length, then JSON. The length is little-endian wherever Chrome runs. */

const HEADER_BYTES = 4;
/** The most that Chrome sends. */
const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

export function encodeMessage(json: string): Buffer {
  const message = Buffer.from(`\0\0\0\0${json}`);
  message.writeUInt32LE(message.length - HEADER_BYTES);
  return message;
}

/** Splits a byte stream into messages. A long message is concatenated once, however many chunks it comes in. */
export function decodeMessages(onMessage: (json: string) => void): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let size = 0;
  let length: number | undefined;
  return (chunk) => {
    parts.push(chunk);
    size += chunk.length;
    for (let wanted = length ?? HEADER_BYTES; size >= wanted; wanted = length ?? HEADER_BYTES) {
      const joined = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts, size);
      parts = [joined.subarray(wanted)];
      size -= wanted;
      if (length === undefined) {
        length = joined.readUInt32LE();
        if (length > MAX_MESSAGE_BYTES) throw new RangeError(`A message is longer than ${MAX_MESSAGE_BYTES} bytes.`);
      } else {
        length = undefined;
        onMessage(joined.toString("utf8", 0, wanted));
      }
    }
  };
}
