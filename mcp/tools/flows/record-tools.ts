import { Failure } from "../../../lib/base/failure.ts";
import type { Feature } from "../../../lib/base/features.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { definePageTool, defineTool } from "../../definition/define-tool.ts";
import { Recorder } from "../../flows/recorder.ts";
import type { Reply } from "../../reply/present.ts";
import type { Session } from "../../session/session.ts";
import { SessionVault } from "../../session/vault.ts";

class Recorders implements Feature {
  count = 0;
  latest: Recorder | undefined;

  get holdsWork(): boolean {
    return this.latest !== undefined;
  }

  dispose(): void {
    void this.latest?.stop();
  }
}

function latestOf(session: Session): Recorder {
  const { latest } = session.feature(Recorders);
  if (latest) return latest;
  throw new Failure("wrong_state", "This session has no recording.", "Begin one with browser_start_recording.");
}

function summary({ id, isRecording, recording }: Recorder): Reply {
  return {
    recordingId: id,
    status: isRecording ? "recording" : "stopped",
    stepCount: recording.steps.length,
    warningCount: recording.allWarnings.length,
  };
}

export const startRecording = definePageTool({
  name: "browser_start_recording",
  toolset: "flows",
  description: "Record what you or a person do in a tab, across navigations, frames and popups.",
  input: {},
  async run({ session, tab, deadline }) {
    const recorders = session.feature(Recorders);
    if (recorders.latest?.isRecording)
      throw new Failure("wrong_state", "A recording is already running.", "End it with browser_stop_recording.");
    refuseUnlessWeb(tab);
    const previous = recorders.latest;
    const recorder = new Recorder(`rec-${++recorders.count}`, tab, session.feature(SessionVault));
    recorders.latest = recorder;
    try {
      await recorder.start(deadline);
    } catch (error) {
      recorders.latest = previous;
      void recorder.stop();
      throw error;
    }
    return { recordingId: recorder.id, status: "recording", tab: tab.id };
  },
});

export const stopRecording = defineTool({
  name: "browser_stop_recording",
  toolset: "flows",
  description: "End the recording.",
  input: {},
  async run({ session }) {
    const recorder = latestOf(session);
    if (!recorder.isRecording)
      throw new Failure("wrong_state", "The recording has already ended.", "Read it with browser_get_recording.");
    await recorder.stop();
    return summary(recorder);
  },
});

export const getRecording = defineTool({
  name: "browser_get_recording",
  toolset: "flows",
  description: "Return the recorded url and steps, as browser_start_replay takes them.",
  effect: "read",
  input: {},
  async run({ session }) {
    const recorder = latestOf(session);
    await (recorder.isRecording ? recorder.caughtUp() : recorder.stop());
    const { steps, allWarnings: warnings } = recorder.recording;
    return { ...summary(recorder), url: recorder.url, steps, warnings };
  },
});

export const clearRecording = defineTool({
  name: "browser_clear_recording",
  toolset: "flows",
  description: "Discard the recording, ending it if it runs.",
  input: {},
  async run({ session }) {
    const recorder = latestOf(session);
    await recorder.stop();
    session.feature(Recorders).latest = undefined;
    return { recordingId: recorder.id, status: "cleared" };
  },
});
