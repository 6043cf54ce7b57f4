import type { Deadline } from "../base/deadline.ts";
import { Failure, ignore } from "../base/failure.ts";
import { shorten } from "../base/text.ts";
import shimSource from "../generated/timer-shim.bundle.txt" with { type: "text" };
import worldSource from "../generated/world.bundle.txt" with { type: "text" };
import type { Size } from "../page-api/types.ts";
import { DOWNLOAD_BINDING, KEY_BINDING, SHIM_URL } from "../page-api/types.ts";
import type { PageDriver } from "../tab/driver.ts";
import type { SessionState } from "../tab/tab.ts";
import { Tab } from "../tab/tab.ts";
import type { CdpConnection } from "./cdp/connection.ts";
import { TabProcesses } from "./cdp/processes.ts";
import type { CdpSession } from "./cdp/session.ts";
import { CdpError, releaseTarget } from "./cdp/session.ts";
import { ConsoleLog } from "./console/console.ts";
import { WORLD_NAME } from "./driver/context.ts";
import { FileChoosers } from "./driver/file-choosers.ts";
import { FrameManager } from "./driver/frames.ts";
import { projectFrame } from "./driver/geometry.ts";
import { ChromiumInput } from "./driver/input.ts";
import { followSecrets } from "./driver/secret-sources.ts";
import { RequestInterceptor } from "./network/interceptor.ts";
import { RequestLog } from "./network/requests.ts";

/** A service worker that is attached to and let go while its script is fetched never starts. */
const FOLLOWED_TARGETS = [{ type: "service_worker", exclude: true }, {}];
const ERROR_PAGE_MS = 500;

export interface EmulatedViewport extends Size {
  deviceScaleFactor: number;
  mobile: boolean;
}

export interface ChromiumTabOptions {
  id: string;
  session: SessionState;
  targetId: string;
  cdp: CdpSession;
  connection: CdpConnection;
  platform: NodeJS.Platform;
  /** The user started the browser, so it lacks our switches. */
  isExternal: boolean;
  owner: "agent" | "user";
}

/** A tab that is driven over CDP, with all that only a debugger can do. */
export class ChromiumTab extends Tab {
  readonly targetId: string;
  readonly cdp: CdpSession;
  readonly isExternal: boolean;
  readonly driver: PageDriver;
  readonly processes: TabProcesses;
  readonly frameManager: FrameManager;
  readonly interceptor: RequestInterceptor;
  readonly fileChoosers: FileChoosers;
  readonly requests: RequestLog = new RequestLog(this);
  readonly console = new ConsoleLog();

  /** While it is set, the popups of a person's tab become the session's tabs too. */
  adoptsPersonsPopups = false;
  /** The URL of the frame that opened the last dialog. */
  dialogUrl = "";
  readonly #connection: CdpConnection;
  readonly #input: ChromiumInput;
  #owner: "agent" | "user";
  #viewport: EmulatedViewport | undefined;
  #promptDefault: string | undefined;

  constructor({ id, session, targetId, cdp, connection, platform, isExternal, owner }: ChromiumTabOptions) {
    // A tab's main frame has the id of its target.
    super(id, session, targetId);
    this.targetId = targetId;
    this.cdp = cdp;
    this.isExternal = isExternal;
    this.#connection = connection;
    this.#owner = owner;
    this.processes = new TabProcesses(cdp);
    this.frameManager = new FrameManager(this, cdp, this.requests);
    this.interceptor = new RequestInterceptor(this.processes);
    this.fileChoosers = new FileChoosers(this, this.processes);
    // Only a phone that is zoomed in shows less than its whole viewport.
    this.#input = new ChromiumInput(cdp, platform, () =>
      this.#viewport?.mobile
        ? this.frames
            .worldIn(this.frames.main)
            ?.send("viewport")
            .then(({ visible }) => visible)
        : undefined,
    );
    this.driver = {
      platform,
      input: this.#input,
      createWorld: (frame) => this.frameManager.createWorld(frame),
      projection: (frame, deadline) => projectFrame(this, this.frameManager, frame, deadline),
      navigate: (url) => this.#navigate(url),
      stopLoading: () => void cdp.send("Page.stopLoading").catch(ignore),
      afterAction: (deadline) => this.#stopAutoReload(deadline),
    };
    this.#followDialogs();
    cdp.on("Inspector.targetReloadedAfterCrash", () => this.setCrashed(undefined));
    cdp.onClose((reason) => this.setClosed(reason));
  }

  /** A tab that a person opened or typed in is theirs. */
  get owner(): "agent" | "user" {
    return this.#owner;
  }

  get viewport(): EmulatedViewport | undefined {
    return this.#viewport;
  }

  handOver(): void {
    this.#owner = "user";
  }

  /** Starts following the page. A new one is paused until this has been sent. */
  start(): Promise<unknown> {
    return this.#follow(this.cdp);
  }

  bringToFront(): Promise<unknown> {
    return this.cdp.send("Page.bringToFront");
  }

  hideScrollbars(hidden: boolean): Promise<unknown> {
    return this.cdp.send("Emulation.setScrollbarsHidden", { hidden });
  }

  /** Gives the tab a viewport of its own until it closes. Undefined gives it back the window's. */
  async setViewport(viewport: EmulatedViewport | undefined, deadline: Deadline): Promise<void> {
    const screen = { screenWidth: viewport?.width, screenHeight: viewport?.height };
    await this.race(deadline, () => {
      this.#viewport = viewport;
      return Promise.all([
        // Setting the same override again does nothing, even if another session has replaced it.
        this.cdp.send("Emulation.clearDeviceMetricsOverride"),
        viewport && this.cdp.send("Emulation.setDeviceMetricsOverride", { ...viewport, ...screen }),
        this.cdp.send("Emulation.setTouchEmulationEnabled", { enabled: viewport?.mobile ?? false }),
      ]);
    });
    // Resize handlers and media queries run with the next frame.
    const world = await this.mainWorld(deadline);
    await world.call(deadline, "nextFrame");
    await world.call(deadline, "nextFrame");
  }

  async answerDialog(accept: boolean, promptText: string | undefined = this.#promptDefault): Promise<void> {
    if (this.dialog?.type === "resubmit") this.closeDialog();
    else await this.cdp.send("Page.handleJavaScriptDialog", { accept, promptText });
  }

  askToResubmit(): void {
    const message = "This page is the answer to a form. Reloading it sends the form again, and repeats what it did.";
    this.openDialog({ type: "resubmit", message });
  }

  #followDialogs(): void {
    this.cdp.on("Page.javascriptDialogOpening", ({ type, message, defaultPrompt, url }) => {
      this.#promptDefault = defaultPrompt;
      this.dialogUrl = url;
      const defaultText = defaultPrompt ? shorten(defaultPrompt, 200) : undefined;
      this.openDialog({ type, message: shorten(message, 1000), defaultText });
    });
    this.cdp.on("Page.javascriptDialogClosed", ({ result }) => {
      if (this.dialog?.type === "beforeunload" && !result) this.frames.setPhase(this.targetId, "idle");
      this.closeDialog();
    });
    this.on("navigated", ({ parent }) => !parent && this.dialog?.type === "resubmit" && this.closeDialog());
  }

  async #navigate(url: string): Promise<string | undefined> {
    const { errorText, isDownload } = await this.cdp.sendUnbounded("Page.navigate", { url }).catch((error: unknown) => {
      if (error instanceof CdpError) return { errorText: error.message, isDownload: false };
      throw error;
    });
    // A failing status with an empty body is still the server's answer, and a download is no failure.
    return isDownload || errorText === "net::ERR_HTTP_RESPONSE_CODE_FAILURE" ? undefined : errorText;
  }

  /** A Chrome that was started without our switches requests a failed page again, unless its loading is stopped. */
  async #stopAutoReload(deadline: Deadline): Promise<void> {
    const { main } = this.frames;
    if (!this.isExternal || !main.unreachableUrl || main.phase === "started") return;
    if (await this.waitUntil(deadline, () => main.phase === "idle", ERROR_PAGE_MS))
      await deadline.race(this.cdp.send("Page.stopLoading"));
  }

  #followEvents(cdp: CdpSession): void {
    cdp.on("Inspector.targetCrashed", () => {
      const reason = new Failure("tab_gone", `The page in ${this.id} crashed.`, { advice: "reloadCrashed" });
      if (cdp === this.cdp) this.setCrashed(reason);
      cdp.rejectPending(reason);
    });
    cdp.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      const child = this.#connection.session(sessionId);
      if (targetInfo.type === "iframe") this.#follow(child).catch(ignore);
      else releaseTarget(child, cdp);
    });
    cdp.on("Runtime.bindingCalled", ({ name }) => {
      if (name === KEY_BINDING && !this.#input.claimKey()) this.emit("personTyped");
      if (name === DOWNLOAD_BINDING) this.emit("download", undefined);
    });
    cdp.on("Page.downloadWillBegin", ({ guid, suggestedFilename }) =>
      this.emit("download", { id: guid, name: suggestedFilename }),
    );
  }

  /** All commands go out at once, as a paused target answers some of them only after it has been resumed. */
  #follow(cdp: CdpSession): Promise<unknown> {
    const onNewDocument = (source: string, worldName?: string): Promise<unknown> =>
      cdp.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName, runImmediately: true });
    this.#followEvents(cdp);
    return Promise.all([
      cdp.send("Page.enable"),
      this.frameManager.follow(cdp),
      cdp.send("Page.setLifecycleEventsEnabled", { enabled: true }),
      this.console.follow(cdp),
      cdp.send("Runtime.enable"),
      ...[KEY_BINDING, DOWNLOAD_BINDING].map((name) =>
        cdp.send("Runtime.addBinding", { name, executionContextName: WORLD_NAME }),
      ),
      followSecrets(this.secrets, cdp),
      onNewDocument(worldSource, WORLD_NAME),
      onNewDocument(`${shimSource}\n//# sourceURL=${SHIM_URL}`),
      this.requests.follow(cdp),
      // Without this, a tab that is not in front gets no animation frames, and its timers crawl.
      cdp === this.cdp && cdp.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      cdp.send("Target.setAutoAttach", {
        autoAttach: true,
        waitForDebuggerOnStart: true,
        flatten: true,
        filter: FOLLOWED_TARGETS,
      }),
      this.processes.add(cdp),
      cdp.send("Runtime.runIfWaitingForDebugger"),
    ]);
  }
}
