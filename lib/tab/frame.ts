/** `started` waits for a server, `parsing` for the rest of the document, and `loading` for its images. */
export type LoadPhase = "idle" | "started" | "parsing" | "loading";

/** A tab's main frame or one of its iframes. It outlives the documents that it shows. */
export class Frame {
  readonly id: string;
  parent: Frame | undefined;
  url = "";
  /** The registrable domain of `url`. */
  site = "";
  /** Where it is going, while it is `started`. */
  destination = "";
  /** The URL that failed, while the frame shows the browser's error page. */
  unreachableUrl: string | undefined;
  /** Changes with each document. */
  documentId = "";
  /** How the document was requested and answered. Empty if it loaded before the tab was followed. */
  response: { method?: string; status?: number; error?: string } = {};
  /** It is drawn by another process than the main frame, so it can hang by itself. */
  isOutOfProcess = false;
  phase: LoadPhase = "idle";
  phaseSince = 0;

  constructor(id: string) {
    this.id = id;
  }

  get isNavigating(): boolean {
    return this.phase === "started" || this.phase === "parsing";
  }
}
