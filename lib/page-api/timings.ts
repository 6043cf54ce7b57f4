/**
 * How long a reply waits for each kind of effect, in milliseconds. The page's side and the daemon's both read this table.
 * Nothing here is a fixed pause: each is the longest wait for something that has been seen to start.
 */
export const SETTLE_TIMINGS = {
  /** All effects together. A navigation is waited for until the call's deadline, and then this starts again. */
  total: 2000,
  /** The part of a call's budget that is kept for reading the page afterwards. */
  reserve: 400,
  /** The load event of a parsed document, which slow images delay. */
  loadEvent: 400,
  /** A navigation or a popup that the page has asked for, which Chrome may refuse without an event. */
  announced: 250,
  /** The answer to a WebSocket message, which may never come. */
  socketAnswer: 400,
  /** A request that starts this soon after the last one of its kind ended is a long poll. */
  longPollGap: 100,
  /** More of a `no-store` response. Chrome never finishes one whose body the page leaves unread. */
  unreadBody: 150,
  /** The same for a response without a length, which may be a stream. */
  unreadStream: 600,
  /** The longest timer that counts as an effect. */
  timer: 500,
  /** The longest timer that a focus handler may put off its work by, as focus traps and input masks do. */
  focusTimer: 60,
  /** A timer that keeps repeating, for as long as it changes the page. */
  stepping: 600,
  /** The longest animation that counts as an effect. */
  transition: 1000,
  /** An animation frame, which a frame that is out of sight may never get. */
  animationFrame: 200,
} as const;

/** A request or a timer that repeats is a poll, and counts as an effect this many times. */
export const MAX_REPEATS = 3;
