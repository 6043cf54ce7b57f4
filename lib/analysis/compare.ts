import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";
import { Failure } from "../base/failure.ts";
import type { Rect, Size } from "../page-api/types.ts";

const MAX_PIXELS = 40_000_000;
/** Changes in neighbouring cells of this size are one region. */
const CELL_PX = 16;
const PICTURE_SIDE_PX = 1568;
const MARGIN_PX = 100;
const RED = [255, 0, 0, 255];

export interface Difference {
  /** From 0 to 1. */
  share: number;
  /** In the pictures' pixels, the largest first. */
  regions: Rect[];
  /** The newer picture, faded, with the changes in red. */
  marked: PNG;
}

/** From the header alone, so that a picture that is too large is refused before it is unpacked. */
export function sizeOf(png: Buffer, what: string): Size {
  if (png.length < 24 || png.toString("latin1", 1, 4) !== "PNG") throw notPng(what);
  const size = { width: png.readUInt32BE(16), height: png.readUInt32BE(20) };
  if (size.width * size.height <= MAX_PIXELS) return size;
  const message = `${what} is ${size.width} by ${size.height}; up to ${MAX_PIXELS / 1e6} million pixels are compared.`;
  throw new Failure("limit_exceeded", message, "Compare the viewport, or one element.");
}

export function decode(png: Buffer, what: string): PNG {
  try {
    return PNG.sync.read(png);
  } catch (error) {
    throw notPng(what, error);
  }
}

function notPng(what: string, cause?: unknown): Failure {
  const next = "Pass the outputPath of an earlier browser_screenshot.";
  return new Failure("invalid_argument", `${what} is not a whole PNG file.`, next, { cause });
}

/** The two have one width. Rows that only one of them has count as changed. */
export function compare(earlier: PNG, now: PNG, threshold: number): Difference {
  const { width } = now;
  const common = Math.min(earlier.height, now.height);
  const marked = new PNG({ width, height: Math.max(earlier.height, now.height) });
  const top = ({ data }: PNG): Uint8Array => data.subarray(0, width * common * 4);
  const options = { threshold, alpha: 0.3, aaColor: [255, 200, 200] as [number, number, number] };
  const changed = pixelmatch(top(now), top(earlier), top(marked), width, common, options);
  if (marked.height > common) marked.data.fill(Buffer.from(RED), width * common * 4);
  const share = (changed + width * (marked.height - common)) / (width * marked.height);
  return { share, regions: share ? regionsOf(marked) : [], marked };
}

interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

function widen(bounds: Bounds, left: number, top: number, right: number, bottom: number): void {
  bounds.left = Math.min(bounds.left, left);
  bounds.top = Math.min(bounds.top, top);
  bounds.right = Math.max(bounds.right, right);
  bounds.bottom = Math.max(bounds.bottom, bottom);
}

function regionsOf({ width, height, data }: PNG): Rect[] {
  // The spare column keeps the end of one row from touching the start of the next.
  const columns = Math.ceil(width / CELL_PX) + 1;
  const cells = new Map<number, Bounds>();
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      // Faded pixels are light, so only a red one has no green.
      if (data[(y * width + x) * 4 + 1] !== 0) continue;
      const key = Math.floor(y / CELL_PX) * columns + Math.floor(x / CELL_PX);
      const cell = cells.get(key);
      if (cell) widen(cell, x, y, x, y);
      else cells.set(key, { left: x, top: y, right: x, bottom: y });
    }
  }
  const neighbours = [-columns, 0, columns].flatMap((row) => [row - 1, row, row + 1]);
  const regions: Rect[] = [];
  for (const [first, bounds] of cells) {
    const queue = [first];
    cells.delete(first);
    for (const key of queue) {
      for (const step of neighbours) {
        const cell = cells.get(key + step);
        if (!cell) continue;
        cells.delete(key + step);
        queue.push(key + step);
        widen(bounds, cell.left, cell.top, cell.right, cell.bottom);
      }
    }
    const { left, top, right, bottom } = bounds;
    regions.push({ x: left, y: top, width: right - left + 1, height: bottom - top + 1 });
  }
  return regions.sort((a, b) => b.width * b.height - a.width * a.height);
}

export function encode(picture: PNG): Buffer {
  return PNG.sync.write(picture, { deflateLevel: 3, deflateStrategy: 0, filterType: 2 });
}

/** The picture at a size that a model takes: if it is too large, the rows that hold changes, shrunk. */
export function fitForModel({ marked, regions }: Difference): PNG {
  if (Math.max(marked.width, marked.height) <= PICTURE_SIDE_PX) return marked;
  const top = Math.max(0, regions.reduce((least, { y }) => Math.min(least, y), Infinity) - MARGIN_PX);
  const bottom = Math.min(
    marked.height,
    regions.reduce((most, { y, height }) => Math.max(most, y + height), 0) + MARGIN_PX,
  );
  const step = Math.ceil(Math.max(marked.width, bottom - top) / PICTURE_SIDE_PX);
  const small = new PNG({ width: Math.ceil(marked.width / step), height: Math.ceil((bottom - top) / step) });
  small.data.fill(255);
  // Of each block the pixel with the least green wins, so that no change is lost.
  for (let y = top; y < bottom; y++) {
    for (let x = 0; x < marked.width; x++) {
      const from = (y * marked.width + x) * 4;
      const to = (Math.floor((y - top) / step) * small.width + Math.floor(x / step)) * 4;
      if ((marked.data[from + 1] as number) < (small.data[to + 1] as number))
        marked.data.copy(small.data, to, from, from + 4);
    }
  }
  return small;
}
