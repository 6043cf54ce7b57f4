import type { PageApi } from "../page-api/page.ts";
import { beginAction, endAction, settle } from "./act/activity.ts";
import { aim, frameObstacle } from "./act/aim.ts";
import { armGuard, disarmGuard, hasPointer } from "./act/click-guard.ts";
import { focusSignature, makeRoomForKey, spreadOverBoxes } from "./act/code-boxes.ts";
import { enterSecret, originOfSecretField } from "./act/enter-secret.ts";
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
import { acceptsDrop, dropSpot, dwell, endDrop, fileInputOf, refusesDrag, saveUrl, watchDrop } from "./act/transfer.ts";
import { nextFrame } from "./act/turns.ts";
import { closest, elementAt, focusedElement, holds, shadowOf } from "./dom/tree.ts";
import { concealTexts, drawnTexts, revealTexts } from "./query/conceal.ts";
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
import { elementById, factsOf } from "./query/resolve.ts";
import { search, view } from "./query/views.ts";
import { causedCount } from "./read/changes.ts";
import { frameIds } from "./read/discovered.ts";
import { findSecrets } from "./read/secrets.ts";
import { answerSecretQuestions } from "./readonly/secret-answers.ts";

import { entryOf, noteActionOn } from "./refs/registry.ts";
import { rowKeys } from "./refs/row-filter.ts";

export const api: PageApi = {
  aim,
  answerSecretQuestions,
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
  findAt,
  findFocused,
  focusFacts,
  focusField,
  frameBySelector,
  frameDirectives: (): string[] => rendering.frameDirectives(),
  frameObstacle,
  findSecrets,
  drawnTexts,
  concealTexts,
  revealTexts,
  originOfSecretField,
  enterSecret,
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
  settle: (maxMs) => settle(maxMs),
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
  saveUrl,
  watchDrop,
  actOn: (id) => noteActionOn(elementById(id)),
  concealField: (id) => conceal(elementById(id)),
  describe: (id, detail) => factsOf(elementById(id), detail),
  view: (id, options) => view(id === null ? document.documentElement : elementById(id), options),
  linkUrl: (id) => elementById(id).closest<HTMLAnchorElement>("a[href]")?.href,
  matchMedia: (queries) => queries.map((query) => matchMedia(query).matches),
  bodyWidth: () => document.body?.offsetWidth ?? 0,
  isExpanded: (id) => elementById(id).ariaExpanded === "true",
  tagOf: (id) => elementById(id).localName,
  title: () => document.title,
};

/** For other scripts in our world, which hold elements rather than ids. */
export const elements = {
  byId: elementById,
  idOf: (element: Element): number => entryOf(element).id,
  facts: factsOf,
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
