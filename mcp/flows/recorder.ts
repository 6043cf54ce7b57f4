import { Deadline, endsWithin } from "../../lib/base/deadline.ts";
import { ignore } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import type { RecordedEvent } from "../../lib/chromium/inspect/recorder.ts";
import { frameSelectorOf, outermostFrame, TabRecorder } from "../../lib/chromium/inspect/recorder.ts";
import type { ChromiumTab } from "../../lib/chromium/tab.ts";
import type { Named, RecordedAction, Report } from "../../lib/page-api/recorder.ts";
import type { Point } from "../../lib/page-api/types.ts";
import { asksForSecret, MASK } from "../../lib/secrets/names.ts";
import type { World } from "../../lib/tab/world.ts";
import type { SessionVault } from "../session/vault.ts";
import { TAB_CLOSED_WARNING } from "./describe-step.ts";
import { Recording } from "./recording.ts";

const PAGE_TIMEOUT_MS = 3000;
/** A page that goes back in its history on a click does so at once; a person takes longer to reach the button. */
const OWN_TRAVERSAL_MS = 500;

/** Records one tab, and the tabs that it opens, until it is stopped or they have all closed. */
export class Recorder {
  readonly recording = new Recording();
  readonly id: string;
  /** Where the tab was when the recording began. */
  readonly url: string | undefined;
  readonly #tabs: TabRecorder[] = [];
  readonly #tasks = new Set<Promise<unknown>>();
  readonly #vault: SessionVault;
  #current: ChromiumTab;
  #actedAt = -Infinity;
  #stopping: Promise<void> | undefined;
  #ended = false;

  constructor(id: string, tab: ChromiumTab, vault: SessionVault) {
    this.#vault = vault;
    this.id = id;
    this.#current = tab;
    this.url = tab.url.startsWith("http") ? this.#warnIfMasked(tab.url) : undefined;
  }

  get isRecording(): boolean {
    return this.#stopping === undefined;
  }

  async start(deadline: Deadline): Promise<void> {
    const tab = this.#current;
    await tab.race(deadline, () => this.#follow(tab));
    await this.caughtUp();
  }

  /** Resolves once all that the pages have done so far is in the recording. */
  async caughtUp(): Promise<void> {
    await endsWithin(PAGE_TIMEOUT_MS, Promise.all(this.#tabs.map((followed) => followed.drain())));
    await Promise.all(this.#tasks);
  }

  stop(): Promise<void> {
    const stop = async (): Promise<void> => {
      await endsWithin(PAGE_TIMEOUT_MS, Promise.all(this.#tabs.map((followed) => followed.stop())));
      this.#ended = true;
      await Promise.all(this.#tasks);
    };
    this.#stopping ??= stop();
    return this.#stopping;
  }

  #follow(tab: ChromiumTab): Promise<void> {
    const followed = new TabRecorder(tab, (event) => this.#ended || this.#note(tab, event));
    this.#tabs.push(followed);
    tab.on("close", () => {
      if (!this.isRecording || this.#tabs.some((other) => !other.tab.isClosed)) return;
      this.recording.warn(TAB_CLOSED_WARNING);
      void this.stop();
    });
    return followed.start();
  }

  #note(tab: ChromiumTab, event: RecordedEvent): void {
    const { recording } = this;
    if (event.kind === "popup") this.#follow(event.tab).catch(ignore);
    else if (event.kind === "chooser") recording.noteChooser();
    else if (event.kind === "page") this.#noteReport(tab, event.world, event.report);
    else if (event.kind === "dialog") {
      const { accepted, message } = event;
      const isSecret = event.text !== undefined && asksForSecret(message);
      const { latest } = this.#vault;
      const from = isSecret && latest?.value === event.text ? latest?.name : undefined;
      if (isSecret && !from) recording.warn("The answer to a prompt for a secret is left out.");
      const args = { action: accepted ? "accept" : "dismiss", text: isSecret ? undefined : event.text, from };
      this.#add(tab, { type: "dialog", args });
    } else {
      const { how, url } = event;
      const followsInput = tab.action
        ? tab.action.inputsSent > 0
        : performance.now() - this.#actedAt < OWN_TRAVERSAL_MS;
      if (how === "history" && followsInput) return;
      if (!url.startsWith("http")) return;
      this.#add(tab, { type: "navigate", args: how === "reload" ? { go: how } : { url: this.#warnIfMasked(url) } });
    }
  }

  #noteReport(tab: ChromiumTab, world: World, report: Report): void {
    if (report.kind === "warning") this.recording.warn(report.message);
    else if (report.kind === "clicks") this.recording.joinClicks(report.count);
    else if (report.kind === "inspect") this.#later((deadline) => this.#inspect(tab, world, report.whole, deadline));
    else {
      this.#actedAt = performance.now();
      const text = String(report.args?.text ?? report.args?.value ?? "");
      if (tab.secrets.mask(text) !== text)
        this.recording.warn(`A text that was typed holds a secret: fill in its ${MASK} before a replay.`);
      if (!this.#add(tab, report, URL.parse(world.frame.url)?.origin)) return;
      const { on, onto, args } = report;

      if (on) this.#later((deadline) => addFrame(tab, world, on, deadline));
      for (const named of [on, onto]) if (named) this.#later(() => keepToDocument(tab, world, named));
      if (args?.actions) this.#later((deadline) => toTabPixels(tab, world, args.actions as Partial<Point>[], deadline));
    }
  }

  #add(tab: ChromiumTab, action: RecordedAction, origin?: string): boolean {
    const { recording } = this;
    const index = this.#tabs.findIndex((followed) => followed.tab === tab);
    if (tab !== this.#current && !recording.isFull) recording.add({ type: "switch_tab", args: { index } });
    this.#current = tab;
    if (!recording.isFull) return recording.add(action, origin);
    recording.warn("The recording is full, and has ended.");
    void this.stop();
    return false;
  }

  /** A recording is masked when it is handed out, like any reply. */
  #warnIfMasked(text: string): string {
    const masked = this.#current.secrets.mask(text);
    if (masked !== text) this.recording.warn(`Fill in the masked part of ${shorten(masked, 300)} before a replay.`);
    return text;
  }

  async #inspect(tab: ChromiumTab, world: World, whole: boolean, deadline: Deadline): Promise<void> {
    // Any call tells the document its key, which it needs before the recorder has it rendered.
    await Promise.all([world.call(deadline, "title"), world.discover(deadline, whole)]);
    // A click may remove its own frame, so the frame is named beforehand.
    await frameSelectorOf(world.frame, tab, deadline);
  }

  /** Work that a report leads to. The page may have gone by then, and the step stays as it was reported. */
  #later(work: (deadline: Deadline) => Promise<void>): void {
    const run = async (): Promise<void> => {
      using deadline = new Deadline(PAGE_TIMEOUT_MS);
      await deadline.race(work(deadline)).catch(ignore);
    };
    const task = run().finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
  }
}

async function addFrame(tab: ChromiumTab, { frame }: World, { place }: Named, deadline: Deadline): Promise<void> {
  place.frameSelector = await frameSelectorOf(frame, tab, deadline);
}

/** A name is sought in every frame, and a selector only until a document has it. */
async function keepToDocument(tab: ChromiumTab, world: World, { place, ownDocument }: Named): Promise<void> {
  if (place.selector !== undefined) return;
  const scope = outermostFrame(world.frame);
  const others = tab.frames.worlds.filter(
    (other) => other !== world && (!scope || outermostFrame(other.frame) === scope),
  );
  const check = async (other: World): Promise<void> => {
    if ((await other.send("locate", place)).count) Object.assign(place, ownDocument);
  };
  await Promise.allSettled(others.map(check));
}

async function toTabPixels(
  tab: ChromiumTab,
  { frame }: World,
  actions: Partial<Point>[],
  deadline: Deadline,
): Promise<void> {
  const { toTab } = await tab.projectionOf(frame, deadline);
  for (const action of actions.filter(({ x }) => x !== undefined)) {
    const { x, y } = toTab(action as Point);
    Object.assign(action, { x: Math.max(0, Math.round(x)), y: Math.max(0, Math.round(y)) });
  }
}
