import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";
import type { Rect } from "../page-api/types.ts";
import { notPng } from "./png-size.ts";

/** Changes in neighbouring cells of this size are one region. */
const CELL_PX = 16;
const PICTURE_SIDE_PX = 1568;
const MARGIN_PX = 100;
const RED = [255, 0, 0, 255];

interface Difference {
  /** From 0 to 1. */
  share: number;
  /** In the pictures' pixels, the largest first. */
  regions: Rect[];
  /** The newer picture, faded, with the changes in red. */
  marked: PNG;
}

/** Compares two PNG files of one width. `marked` is a PNG of the changes, and `preview` the same at a model's size. */
export function comparePngs(
  baseline: { name: string; png: Uint8Array },
  current: Uint8Array,
  { threshold, withPreview }: { threshold: number; withPreview: boolean },
): Pick<Difference, "share" | "regions"> & { marked?: Uint8Array; preview?: string } {
  const difference = compare(decode(baseline.png, baseline.name), decode(current, "The screenshot"), threshold);
  const { share, regions } = difference;
  if (share === 0) return { share, regions };
  const preview = withPreview ? encode(fitForModel(difference)).toString("base64") : undefined;
  return { share, regions, marked: encode(difference.marked), preview };
}

function decode(png: Uint8Array, what: string): PNG {
  try {
    return PNG.sync.read(Buffer.from(png));
  } catch (error) {
    throw notPng(what, error);
  }
}

/** Rows that only one of the pictures has count as changed. */
function compare(earlier: PNG, now: PNG, threshold: number): Difference {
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

function encode(picture: PNG): Buffer {
  return PNG.sync.write(picture, { deflateLevel: 3, deflateStrategy: 0, filterType: 2 });
}

/** A picture that is too large for a model is cropped to the rows that changed, and scaled down. */
function fitForModel({ marked, regions }: Difference): PNG {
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
