import type { ElementFacts } from "../markup/markers.ts";
import type {
  Aim,
  AimOptions,
  ClickOutcome,
  Criteria,
  Distance,
  FieldKind,
  FieldState,
  FileInput,
  FocusSelection,
  Found,
  LabelDetail,
  Match,
  Obstacle,
  Point,
  QueryField,
  Rect,
  Scrolled,
  Splice,
  ViewOptions,
  Viewport,
} from "./types.ts";

/** What the daemon can call in a document. Arguments and results are JSON, and an element is its id. */
export interface PageApi {
  // Reading
  title(): string;
  answerSecretQuestions(eventType: string): void;
  snapshot(whole: boolean, heldVersion: number): Splice;
  view(id: number | null, options: ViewOptions): string[];
  search(id: number | null, words: string, options: ViewOptions): string[];
  frameDirectives(): string[];
  viewport(): Viewport;
  bodyWidth(): number;
  matchMedia(queries: string[]): boolean[];

  findSecrets(): void;
  drawnTexts(): string[];
  concealTexts(indexes: number[]): void;
  revealTexts(): void;
  originOfSecretField(id: number | null): string | undefined;
  enterSecret(id: number, name: string, text: string): Promise<number[] | undefined>;

  // Finding and describing elements
  locate(criteria: Criteria, limit?: number): { count: number; matches: Match[] };
  frameBySelector(selector: string): string | undefined;
  findAt(point: Point): Found;
  findFocused(): Found;
  describe(id: number, detail: LabelDetail): ElementFacts;
  appearance(id: number): { visible: boolean; opacity: number };
  boxOf(id: number): Rect;
  tagOf(id: number): string;
  linkUrl(id: number): string | undefined;
  isExpanded(id: number): boolean;
  focusFacts(id: number): Record<string, unknown>;
  queryFields(id: number, fields: QueryField[], attributes: string[]): Record<string, unknown>;

  // Actions and settling
  beginAction(): void;
  endAction(): void;
  actOn(id: number): void;
  settle(maxMs: number): Promise<boolean>;
  causedCount(): number;
  nextFrame(): Promise<void>;

  // The pointer
  aim(id: number, options: AimOptions): Promise<Aim>;
  frameObstacle(frameId: string, point: Point): Obstacle | undefined;
  armGuard(id: number, isTrusted: boolean): void;
  disarmGuard(): ClickOutcome;
  hasPointer(): boolean;
  scrollBy(id: number | null, distance: Distance): Promise<Scrolled>;
  scrollIntoView(id: number): Promise<Scrolled>;
  roomToScroll(): string;

  // Fields
  fieldOf(id: number): { id: number; kind: FieldKind };
  readField(id: number): FieldState;
  focusField(id: number, selection: FocusSelection): Promise<Obstacle | undefined>;
  concealField(id: number): boolean;
  checkText(id: number, text: string): void;
  pasteText(text: string): boolean;
  commitField(id: number, isCleared: boolean): void;
  setValue(id: number, value: string): string;
  chooseOptions(id: number, wanted: string[]): string;
  sliderPosition(id: number): number;
  spreadOverBoxes(id: number, text: string): { id: number; text: string }[] | undefined;
  makeRoomForKey(): Promise<boolean>;
  focusSignature(): string;

  // Drags and files
  dropSpot(id: number, offset: Partial<Point>): Point | undefined;
  dwell(): Promise<void>;
  refusesDrag(): boolean;
  watchDrop(): void;
  acceptsDrop(): boolean;
  endDrop(): boolean;
  fileInputOf(id: number): FileInput | undefined;
  saveUrl(url: string): void;

  // Screenshots
  reveal(id: number): Promise<void>;
  controlsIn(area: Rect | null): { markedId: string; box: Rect }[];
  drawLabels(labels: { text: string; box: Rect }[]): void;
  clearLabels(): void;
  restoreScrollbars(): void;
}
