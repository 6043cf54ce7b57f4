const EDGE_BYTES = 256;

/**
 * Turns a byte stream into the messages that `delimiter` ends. Each byte is looked at once, however the stream is cut.
 * A message longer than `maxBytes` throws or, with `onOversize`, is dropped but for its start and its end.
 */
export function splitMessages(
  delimiter: number,
  maxBytes: number,
  onMessage: (message: string) => void,
  onOversize?: (start: string, end: string) => void,
): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let size = 0;
  let oversizeStart: string | undefined;
  const add = (part: Buffer): void => {
    size += part.length;
    parts.push(part);
    if (size <= maxBytes) return;
    if (!onOversize) throw new RangeError(`A message is longer than ${maxBytes} bytes.`);
    const held = Buffer.concat(parts);
    oversizeStart ??= held.toString("utf8", 0, EDGE_BYTES);
    parts = [held.subarray(-EDGE_BYTES)];
  };
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(delimiter); end !== -1; end = chunk.indexOf(delimiter, start)) {
      add(chunk.subarray(start, end));
      const [message, dropped] = [Buffer.concat(parts).toString(), oversizeStart];
      [parts, size, oversizeStart] = [[], 0, undefined];
      start = end + 1;
      if (dropped === undefined) onMessage(message);
      else onOversize?.(dropped, message);
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
}
