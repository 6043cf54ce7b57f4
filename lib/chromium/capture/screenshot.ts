import type { Deadline } from "../../base/deadline.ts";
import { Failure, ignore } from "../../base/failure.ts";
import type { Rect, Viewport } from "../../page-api/types.ts";
import { projectRect, rectOf } from "../../snapshot/geometry.ts";
import { shownFrames } from "../../snapshot/locate.ts";
import { inFrame, onCurrentDocument } from "../../snapshot/read.ts";
import type { PageElement, World } from "../../tab/world.ts";
import type { ChromiumTab } from "../tab.ts";
import { withSecretsConcealed } from "./conceal.ts";

/** Model APIs refuse a side over 2,000 px once a conversation holds many images, and scale to about 1,568. */
const MODEL_LIMITS = { longest: 2000, aim: 1568, smallestScale: 0.4 };
/** Chrome's largest texture. */
const FILE_LIMITS = { longest: 16_384, aim: 16_384, smallestScale: 1 };

export interface CaptureOptions {
  fullPage?: boolean;
  element?: PageElement;
  padding?: number;
  /** In the document's coordinates. */
  clip?: Rect;
  labels?: boolean;
  /** No model will see it, so it keeps its full size. */
  forFile?: boolean;
}

export interface Capture {
  /** A PNG in base64. */
  data: string;
  /** The part of the document that it shows, in CSS pixels. */
  area: Rect;
  /** Below 1 if it was scaled down to fit the limits. */
  scale: number;
  /** The height that was asked for, if the area had to be cut. */
  fullHeight?: number;
}

export function capture(tab: ChromiumTab, options: CaptureOptions, deadline: Deadline): Promise<Capture> {
  return onCurrentDocument(tab, deadline, async (world) => {
    const { element } = options;
    if (element) await element.world.call(deadline, "reveal", element.id);
    const viewport = await world.call(deadline, "viewport");
    const { visible, scroll } = viewport;
    const screen = { ...visible, x: visible.x + scroll.x, y: visible.y + scroll.y };
    const wanted = (await wantedArea(tab, viewport, options, deadline)) ?? screen;
    const { longest, aim, smallestScale } = options.forFile ? FILE_LIMITS : MODEL_LIMITS;
    // A phone shows a wide page zoomed out, and its screenshot should be the size of its screen.
    const density = viewport.pixelRatio * (wanted === screen ? viewport.scale : 1);
    const tooBig = Math.max(wanted.width, wanted.height) * density > longest;
    const fitHeight = Math.max(aim / wanted.height, wanted === screen ? 0 : Math.min(smallestScale, density));
    const pixelsPerCss = tooBig ? Math.min(density, aim / wanted.width, fitHeight) : density;
    const area = { ...wanted, height: Math.min(wanted.height, Math.floor(longest / pixelsPerCss)) };
    const beyond =
      area.x < screen.x ||
      area.y < screen.y ||
      area.x + area.width > screen.x + screen.width ||
      area.y + area.height > screen.y + screen.height;
    const clip = wanted === screen && !tooBig ? undefined : { ...area, scale: pixelsPerCss / viewport.pixelRatio };
    try {
      if (options.labels) await drawRefs(tab, world, { ...area, x: area.x - scroll.x, y: area.y - scroll.y }, deadline);
      const request = { clip, captureBeyondViewport: beyond, optimizeForSpeed: true };
      // In a Chrome started without our switches, a tab that is not in front is drawn only during a screencast.
      if (tab.isExternal) tab.cdp.send("Page.startScreencast", { maxWidth: 1, maxHeight: 1 }).catch(ignore);
      const { data } = await withSecretsConcealed(tab, "fields", deadline, () =>
        tab.race(deadline, () => tab.cdp.send("Page.captureScreenshot", request)),
      );
      if (beyond) await world.call(deadline, "restoreScrollbars");
      return {
        data,
        area,
        scale: pixelsPerCss / density,
        fullHeight: area.height < wanted.height ? wanted.height : undefined,
      };
    } finally {
      if (tab.isExternal) tab.cdp.send("Page.stopScreencast").catch(ignore);
      if (options.labels) world.send("clearLabels").catch(ignore);
    }
  });
}

async function wantedArea(
  tab: ChromiumTab,
  { scroll, document }: Viewport,
  options: CaptureOptions,
  deadline: Deadline,
): Promise<Rect | undefined> {
  const { element, padding = 0, fullPage } = options;
  if (fullPage) return { x: 0, y: 0, ...document };
  let area = options.clip;
  if (element) {
    const { x, y, width, height } = await rectOf(tab, element, deadline);
    if (!width || !height)
      throw new Failure(
        "not_actionable",
        "The element is hidden or has no size.",
        "Reveal it first, or capture its parent.",
      );
    area = {
      x: x + scroll.x - padding,
      y: y + scroll.y - padding,
      width: width + 2 * padding,
      height: height + 2 * padding,
    };
  }
  if (!area) return undefined;
  const [x, y] = [Math.max(0, Math.round(area.x)), Math.max(0, Math.round(area.y))];
  const width = Math.min(Math.round(area.x + area.width), document.width) - x;
  const height = Math.min(Math.round(area.y + area.height), document.height) - y;
  if (width > 0 && height > 0) return { x, y, width, height };
  throw new Failure(
    "invalid_argument",
    `That area is outside the document, which is ${document.width} by ${document.height}.`,
    "Choose one inside it.",
  );
}

/** Draws the refs of all frames in the main one, in `area` of its viewport. */
async function drawRefs(tab: ChromiumTab, main: World, area: Rect, deadline: Deadline): Promise<void> {
  const collect = async (world: World): Promise<{ text: string; box: Rect }[]> => {
    await world.discover(deadline);
    const [controls, projection] = await Promise.all([
      world.call(deadline, "controlsIn", world === main ? area : null),
      tab.projectionOf(world.frame, deadline),
    ]);
    const own = controls.map(({ markedId, box }) => ({
      text: tab.refs.refOf(markedId),
      box: projectRect(projection, box),
    }));
    const inner = await Promise.all(
      (await shownFrames(tab, world, deadline)).map((frame) => inFrame(tab, frame, deadline, collect)),
    );
    return [...own, ...inner.flatMap((labels) => labels ?? [])];
  };
  await main.call(deadline, "drawLabels", await collect(main));
}
