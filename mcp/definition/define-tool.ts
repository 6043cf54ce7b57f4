import type { z } from "zod";
import type { Desktop } from "../../lib/base/desktop.ts";
import type { ChromiumTab } from "../../lib/chromium/tab.ts";
import type { Settings, Toolset } from "../../lib/settings/schema.ts";
import type { PageReport, ReportContext } from "../reply/page-report.ts";
import type { Attachment, Reply } from "../reply/present.ts";
import type { Consent } from "../session/client.ts";
import type { CatalogEntry } from "./catalog.ts";

export type Arguments = Record<string, unknown>;

/** Where a call comes from, and how to reach whoever made it. */
export interface Caller {
  signal: AbortSignal;
  /** When the client got the call, by `Date.now()`. Its deadline runs from then. */
  madeAt?: number;
  /** Where a terminal command was run. Commands that share a session may each be somewhere else. */
  workingFolder?: string;
  /** Asks the user. */
  confirm(question: string): Promise<Consent>;
  progress(message: string): void;
}

/** How a tool is called by another. */
export interface StepOptions {
  /** Lets the step outlive the call that started it, until this is aborted. */
  signal?: AbortSignal;
  /** Told which tab the step works on. */
  onTab?(tab: ChromiumTab): void;
}

/** The keys of any tool's data that a batch or a replay follows. */
export interface StepData extends Reply {
  tab?: string;
  closed?: string;
  current?: string;
  report?: PageReport;
}

export interface ToolResult {
  /** As the tool returned it. */
  data: StepData;
  /** The same with its wording and advice. */
  reply: Reply;
  attachments: Attachment[];
}

export interface ToolContext extends Omit<ReportContext, "tab"> {
  settings: Settings;
  desktop: Desktop;
  caller: Caller;
  /** The tool that has made this call as one of its steps. The user does not see a step, so it cannot ask for consent. */
  parent: string | undefined;
  onTab(tab: ChromiumTab): void;
  attach(attachment: Attachment): void;
  /** Validates a call without making it. `tool` is the one that would run, where the name is an alias. */
  checkCall(name: string, args: Arguments): { tool: Tool; takesTab: boolean; args: Arguments };
  /** Runs another tool as a step of this one, through the same validation, policy and deadline. */
  callStep(name: string, args: Arguments, options?: StepOptions): Promise<ToolResult>;
  catalog(): Promise<CatalogEntry[]>;
}

export interface PageContext extends ToolContext {
  tab: ChromiumTab;
}

type Parsed<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
type NoArguments = Record<never, never>;

interface Signature<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape> {
  name: `browser_${string}`;
  toolset: Toolset;
  description: string;
  input: Input;
  /** Arguments that work, and that the reference and `--help` show, but that cost a listing no tokens. */
  unlisted?: Unlisted;
  /** What follows the command's name in the example of its `--help`. */
  example?: string;
  /** The arguments that a terminal command takes without a flag, in order. */
  positional?: NoInfer<keyof Input | keyof Unlisted>[];
  /** `read`: changes nothing. `destructive`: clients should ask before each call. */
  effect?: "read" | "destructive";
  /** Settings under which the tool is left out of the listing. */
  hiddenWhen?: Partial<Settings>;
  /** Arguments that are listed, or listed otherwise, only under these settings. */
  listedWhen?: { settings: Partial<Settings>; input: z.ZodRawShape };
}

interface ToolSpec<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape, Context, Output>
  extends Signature<Input, Unlisted> {
  /** The default of `waitMs`, if not 10,000. */
  waitMs?: number;
  run(context: Context, args: Parsed<Input & Unlisted>): Promise<Output>;
  /** Words the data, where it is not its own best wording. A `report` in it is worded afterwards. */
  present?(output: Output): Reply;
}

interface PageToolSpec<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape, Output>
  extends ToolSpec<Input, Unlisted, PageContext, Output> {
  /** Runs beside the tab's other calls instead of after them, as waits do. */
  unqueued?: boolean;
}

interface AliasSpec<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape> extends Signature<Input, Unlisted> {
  to: `browser_${string}`;
  /** Pure. `tab`, `profile`, `pageIndex` and `waitMs` pass through by themselves. */
  map(args: Parsed<Input & Unlisted>): Arguments;
}

type AnyShape = z.ZodRawShape;

export type Tool =
  | ({ kind: "plain" } & ToolSpec<AnyShape, AnyShape, ToolContext, object>)
  | ({ kind: "page" } & PageToolSpec<AnyShape, AnyShape, object>)
  | ({ kind: "alias" } & AliasSpec<AnyShape, AnyShape>);

/** A tool's one definition. The MCP listing, the terminal command, batches and the reference all derive from it. */
export function defineTool<
  Input extends z.ZodRawShape,
  Output extends object,
  Unlisted extends z.ZodRawShape = NoArguments,
>(spec: ToolSpec<Input, Unlisted, ToolContext, Output>): Tool {
  return { kind: "plain", ...spec } as Tool;
}

/** A tool that works on one tab: the one that its ref, `tab`, `pageIndex` or `profile` names, or the selected one. */
export function definePageTool<
  Input extends z.ZodRawShape,
  Output extends object,
  Unlisted extends z.ZodRawShape = NoArguments,
>(spec: PageToolSpec<Input, Unlisted, Output>): Tool {
  return { kind: "page", ...spec } as Tool;
}

/** Another name for a tool, with arguments of its own. */
export function defineAlias<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape = NoArguments>(
  spec: AliasSpec<Input, Unlisted>,
): Tool {
  return { kind: "alias", ...spec } as Tool;
}
