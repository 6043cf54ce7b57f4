/** Moves whole messages and knows no CDP. */
export interface Transport {
  send(message: string): void;
  close(): void;
  onMessage?: (message: string) => void;
  /** A message was too long to keep: these are its two ends. */
  onOversize?: (start: string, end: string) => void;
  onClose?: () => void;
}
