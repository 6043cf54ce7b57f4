import { debugListeners } from "../../../lib/base/log.ts";
import type { Question, Ticket } from "../../../lib/page-api/companion.ts";
import type { Toolset } from "../../../lib/settings/schema.ts";
import { CompanionLink, links } from "../../features/companion/link.ts";
import type { Daemon } from "./daemon.ts";

/** What clients can subscribe to. Each topic calls `push` with its events, and returns the function that ends that. */
export const TOPICS = {
  /** Entries of the log. Debug entries are made only while someone subscribes. */
  debug(_daemon: Daemon, _params: null, push: (entry: string) => void): () => void {
    debugListeners.add(push);
    return () => debugListeners.delete(push);
  },

  /** The toolsets that a session has enabled, whenever they change. */
  toolsets(daemon: Daemon, sessionId: string, push: (toolsets: Toolset[]) => void): () => void {
    const listener = (id: string, toolsets: Toolset[]): unknown => id === sessionId && push(toolsets);
    daemon.on("toolsetsChanged", listener);
    return () => daemon.off("toolsetsChanged", listener);
  },

  /** Questions for one browser's extension. Its native host answers each with `companionResponse`. */
  companion(daemon: Daemon, { folder, shared }: Ticket, push: (question: Question) => void): () => void {
    const link = new CompanionLink(shared, push);
    links.set(folder, link);
    daemon.activeTasks++;
    // The extension restarts a native host only if it has had a question from it.
    link.tell("workerFile");
    return () => {
      daemon.activeTasks--;
      if (links.get(folder) === link) links.delete(folder);
      link.close();
    };
  },
};

export type Topic = keyof typeof TOPICS;
export type TopicParams<T extends Topic> = Parameters<(typeof TOPICS)[T]>[1];
export type TopicEvent<T extends Topic> = Parameters<Parameters<(typeof TOPICS)[T]>[2]>[0];
