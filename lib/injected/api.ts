import { beginAction, endAction, settle } from "./act/activity.ts";
import { aim, frameObstacle } from "./act/aim.ts";
import { armGuard, disarmGuard, hasPointer } from "./act/click-guard.ts";
import { focusSignature, makeRoomForKey, spreadOverBoxes } from "./act/code-boxes.ts";
import {
  checkText,
  chooseOptions,
  commitField,
  conceal,
  fieldOf,
  focusField,
  kindOf,
  pasteText,
  readField,
  setValue,
  sliderPosition,
} from "./act/fields.ts";
import { recorderHooks } from "./act/recorder-hooks.ts";
import { reveal, roomToScroll, scrollBy, scrollIntoView } from "./act/scroll.ts";
import {
  acceptsDrop,
  dropSpot,
  dwell,
  endDrop,
  fileInputOf,
  refusesDrag,
  saveAddress,
  watchDrop,
} from "./act/transfer.ts";
import { nextFrame } from "./act/turns.ts";
import { closest, elementAt, focusedElement, holds, shadowOf } from "./dom/tree.ts";
import { frameBySelector, locate, ranking, weigh } from "./query/locate.ts";
import {
  appearance,
  boxOf,
  controlsIn,
  findAt,
  findFocused,
  focusFacts,
  queryFields,
  restoreScrollbars,
  viewport,
} from "./query/measure.ts";
import { clearLabels, drawLabels } from "./query/overlay.ts";
import { rendering } from "./query/rendering.ts";
import { elementById, type LabelDetail, label } from "./query/resolve.ts";
import { search, type ViewOptions, view } from "./query/views.ts";
import { causedCount } from "./read/changes.ts";
import { frameIds } from "./read/discovered.ts";
import { fieldSecrets, knownSecrets } from "./read/secrets.ts";
import { entryOf, noteActionOn } from "./refs/registry.ts";
import { rowKeys } from "./refs/row-filter.ts";

/** What the daemon can call in a document. Arguments and results are JSON; an element is its id. */
export const api = {
  aim,
  appearance,
  armGuard,
  beginAction,
  boxOf,
  checkText,
  chooseOptions,
  commitField,
  clearLabels,
  controlsIn,
  disarmGuard,
  hasPointer,
  drawLabels,
  fieldOf,
  fieldSecrets,
  findAt,
  findFocused,
  focusFacts,
  focusField,
  frameBySelector,
  frameDirectives: (): string[] => rendering.frameDirectives(),
  frameObstacle,
  knownSecrets,
  locate,
  nextFrame,
  pasteText,
  queryFields,
  readField,
  restoreScrollbars,
  reveal,
  roomToScroll,
  scrollBy,
  scrollIntoView,
  setValue,
  settle: (maxMs: number): Promise<boolean> => settle(maxMs),
  sliderPosition,
  spreadOverBoxes,
  makeRoomForKey,
  focusSignature,
  causedCount,
  search,
  snapshot: (whole: boolean, heldVersion: number) => rendering.snapshot(whole, heldVersion),
  viewport,
  endAction,
  acceptsDrop,
  refusesDrag,
  dropSpot,
  dwell,
  endDrop,
  fileInputOf,
  saveAddress,
  watchDrop,
  actOn: (id: number): void => noteActionOn(elementById(id)),
  concealField: (id: number): boolean => conceal(elementById(id)),
  label: (id: number, detail: LabelDetail): string => label(elementById(id), detail),
  view: (id: number | null, options: ViewOptions): string[] =>
    view(id === null ? document.documentElement : elementById(id), options),
  linkAddress: (id: number): string | undefined => elementById(id).closest<HTMLAnchorElement>("a[href]")?.href,
  matchMedia: (queries: string[]): boolean[] => queries.map((query) => matchMedia(query).matches),
  bodyWidth: (): number => document.body?.offsetWidth ?? 0,
  isExpanded: (id: number): boolean => elementById(id).ariaExpanded === "true",
  tagOf: (id: number): string => elementById(id).localName,
  title: (): string => document.title,
};

export type PageApi = typeof api;

/** For other scripts in our world, which hold elements rather than ids. */
export const elements = {
  byId: elementById,
  idOf: (element: Element): number => entryOf(element).id,
  label,
  closest,
  conceal,
  currentControls: (probe: boolean) => rendering.controls(probe),
  elementAt,
  focusedElement,
  frameIds,
  holds,
  kindOf,
  ranking,
  rowKeys,
  shadowOf,
  weigh,
  recorderHooks,
};
