import type { z } from "zod";
import type { Deadline } from "../../lib/base/deadline.ts";
import type { Desktop } from "../../lib/base/desktop.ts";
import type { Settings, Toolset } from "../../lib/settings/schema.ts";
import type { Tab } from "../../lib/tab/tab.ts";
import type { Consent } from "../session/client.ts";
import type { Session } from "../session/session.ts";

/** What a tool returns: plain data, which one renderer turns into YAML. `image` holds base64 PNGs, one or a list. */
export type Reply = Record<string, unknown>;
export type Arguments = Record<string, unknown>;

/** Where a call comes from, and how to reach whoever made it. */
export interface Caller {
  signal: AbortSignal;
  /** When the client got the call, by `Date.now()`. Its deadline runs from then. */
  madeAt?: number;
  /** Where a terminal command was run. Commands that share a session may each be somewhere else. */
  workingFolder?: string;
  /** A step of a batch or a replay. Its reply leaves out what changed, and it cannot ask for consent. */
  nested?: boolean;
  /** Asks the user. */
  confirm(question: string): Promise<Consent>;
  progress(message: string): void;
  /** Told which tab the call works on. */
  onTab?(tab: Tab): void;
}

export interface ToolContext {
  session: Session;
  settings: Settings;
  desktop: Desktop;
  deadline: Deadline;
  caller: Caller;
  /** Runs another tool as a step of this one, through the same validation, policy and deadline. */
  callStep(tool: string, args: Arguments, options?: Partial<Pick<Caller, "signal" | "onTab">>): Promise<Reply>;
}

export interface PageContext extends ToolContext {
  tab: Tab;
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

interface ToolSpec<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape, Context>
  extends Signature<Input, Unlisted> {
  /** The default of `waitMs`, if not 10,000. */
  waitMs?: number;
  run(context: Context, args: Parsed<Input & Unlisted>): Promise<Reply>;
}

interface PageToolSpec<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape>
  extends ToolSpec<Input, Unlisted, PageContext> {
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
  | ({ kind: "plain" } & ToolSpec<AnyShape, AnyShape, ToolContext>)
  | ({ kind: "page" } & PageToolSpec<AnyShape, AnyShape>)
  | ({ kind: "alias" } & AliasSpec<AnyShape, AnyShape>);

/** A tool's one definition. The MCP listing, the terminal command, batches and the reference all derive from it. */
export function defineTool<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape = NoArguments>(
  spec: ToolSpec<Input, Unlisted, ToolContext>,
): Tool {
  return { kind: "plain", ...spec } as Tool;
}

/** A tool that works on one tab: the one that its ref, `tab`, `pageIndex` or `profile` names, or the selected one. */
export function definePageTool<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape = NoArguments>(
  spec: PageToolSpec<Input, Unlisted>,
): Tool {
  return { kind: "page", ...spec } as Tool;
}

/** Another name for a tool, with arguments of its own. */
export function defineAlias<Input extends z.ZodRawShape, Unlisted extends z.ZodRawShape = NoArguments>(
  spec: AliasSpec<Input, Unlisted>,
): Tool {
  return { kind: "alias", ...spec } as Tool;
}
