import { holds } from "../dom/tree.ts";
import { type Control, describe } from "../read/controls.ts";
import { keysOf, type Row, rowAtDepth, rowsOf, uniqueControlRow } from "./rows.ts";

/**
 * A ref's id and the identity that it stands for: a role, a name and, if those are not unique, the texts of a row. When
 * the page re-renders, the id follows the identity and not the DOM node.
 */
interface Entry {
  readonly id: number;
  role: string;
  name: string;
  /** The texts that identify its row. */
  keys?: string[];
  /** With a unique name, `keys` only detect that the row has been reused for another item. */
  hasUniqueName?: boolean;
  row?: Pick<Row, "scope" | "depth" | "isSiblingRun">;
  /** Undefined while no element has this identity. */
  element?: Element;
  /** The last action targeted this row before the page removed it. */
  wasActedIn?: boolean;
  /** The entry that has taken over its element, for the stale ref error to suggest. */
  replacement?: Entry;
}

const MAX_DETACHED = 20_000;

const byId = new Map<number, Entry>();
const byElement = new WeakMap<Element, Entry>();
let lastId = 0;
let documentKey = 0;
const actedOn = new Set<Element>();

/** Sets the daemon's number for this document, with which it tells our ids from those of other frames. */
export function setDocumentKey(key: number): void {
  documentKey = key;
}

/** An element's id together with its document's key, as it is written in lines. */
export function markedId(element: Element): string {
  return `${documentKey}.${entryOf(element).id}`;
}

export function entryById(id: number): Entry | undefined {
  return byId.get(id);
}

export function entryOf(element: Element): Entry {
  return byElement.get(element) ?? register(describe(element));
}

/** Until the next snapshot, changes to this element's name or row are put down to the action, and keep its id. */
export function noteActionOn(element: Element | undefined): void {
  if (element) actedOn.add(element);
  else actedOn.clear();
}

function register({ element, role, name }: Control): Entry {
  const entry: Entry = { id: ++lastId, role, name };
  byId.set(entry.id, entry);
  bind(entry, element);
  return entry;
}

function bind(entry: Entry, element: Element): void {
  if (entry.element) byElement.delete(entry.element);
  entry.element = element;
  entry.replacement = undefined;
  byElement.set(element, entry);
}

function roleAndName({ role, name }: Pick<Control, "role" | "name">): string {
  return `${role} ${name}`;
}

function fits(entry: Entry, row: Row | undefined): boolean {
  return entry.keys?.every((key) => row?.texts.includes(key)) ?? true;
}

interface Candidate {
  control: Control;
  /** Undefined where the name is unique. */
  row: Row | undefined;
  position: number;
}

function remember(entry: Entry, { control, row, position }: Candidate): void {
  entry.role = control.role;
  entry.name = control.name;
  if (!row) return rememberUniqueRow(entry, control.element);
  if (entry.hasUniqueName) entry.keys = undefined;
  entry.hasUniqueName = false;
  entry.keys ??= keysOf(row, position);
  entry.row = { scope: row.scope, depth: row.depth, isSiblingRun: row.isSiblingRun };
}

/** Even the only row of a list can be reused for another item. */
function rememberUniqueRow(entry: Entry, element: Element): void {
  if (entry.keys && !entry.hasUniqueName) return;
  const found = uniqueControlRow(element);
  Object.assign(entry, { hasUniqueName: true, keys: found?.keys, row: found?.row });
}

function rowFor(entry: Entry, { control, row }: Candidate): Row | undefined {
  return row ?? (entry.row && rowAtDepth(control.element, entry.row.depth));
}

/** Gives each visible control the id of its identity. Rows for which `isUnchanged` is true are not read again. */
export function reconcile(controls: readonly Control[], isUnchanged: (element: Element) => boolean): void {
  const unmatched: Candidate[] = [];
  for (const peers of Map.groupBy(controls, roleAndName).values()) {
    const isCurrent = (control: Control): boolean => {
      const entry = byElement.get(control.element);
      if (entry?.name !== control.name || entry.role !== control.role) return false;
      if (!entry.row || (entry.hasUniqueName && peers.length > 1)) return peers.length === 1;
      return isUnchanged(entry.row.scope) || stillFits(entry, control.element);
    };
    if (peers.every(isCurrent)) continue;
    // A scrollable box keeps its id whatever rows it shows.
    const rows = peers.length > 1 && peers[0]?.role !== "scrollable" ? rowsOf(peers.map(({ element }) => element)) : [];
    peers.forEach((control, index) => {
      const candidate = { control, row: rows[index], position: index + 1 };
      const entry = byElement.get(control.element);
      if (entry && roleAndName(entry) === roleAndName(control) && fits(entry, rowFor(entry, candidate)))
        remember(entry, candidate);
      else unmatched.push(candidate);
    });
  }
  if (unmatched.length) assignIds(unmatched);
}

/** Checks one row alone, so that a change in one of thousands does not recompute them all. */
function stillFits(entry: Entry, element: Element): boolean {
  if (!entry.row || entry.row.isSiblingRun) return false;
  const row = rowAtDepth(element, entry.row.depth);
  return row.scope === entry.row.scope && fits(entry, row);
}

/** Assigns ids to controls that are new, or whose identity has changed. */
function assignIds(unmatched: Candidate[]): void {
  const former = new Map<Candidate, Entry>();
  for (const candidate of unmatched) {
    const entry = byElement.get(candidate.control.element);
    if (!entry) continue;
    former.set(candidate, entry);
    byElement.delete(candidate.control.element);
    entry.element = undefined;
  }
  const detached = collectDetached();
  const index = indexByRowText(detached.length ? unmatched : []);
  const matches = matchDetached(index, detached);
  const reused = new Set(matches.values());
  // A row that was re-rendered with other details is still recognised by its first key.
  const replaced = new Set<Candidate>();
  for (const old of detached.filter((entry) => entry.keys && !reused.has(entry))) {
    const [candidate, second] = index.get(`${roleAndName(old)}\n${old.hasUniqueName ? "" : old.keys?.[0]}`) ?? [];
    if (!candidate || second || former.has(candidate)) continue;
    former.set(candidate, old);
    replaced.add(candidate);
  }
  for (const candidate of unmatched) {
    const previous = former.get(candidate);
    let entry = matches.get(candidate);
    const isFree = previous && !reused.has(previous) && !previous.element;
    const facts = { replaced: replaced.has(candidate), hasOtherMatch: entry !== undefined };
    if (isFree && survivesAction(previous, candidate, detached, facts)) {
      entry = previous;
      if (candidate.row) entry.keys = undefined;
    }
    if (entry) bind(entry, candidate.control.element);
    else entry = register(candidate.control);
    remember(entry, candidate);
    if (previous && !previous.element) previous.replacement = entry;
  }
}

function isActedIn(scope: Element): boolean {
  return actedOn.values().some((element) => holds(scope, element));
}

function collectDetached(): Entry[] {
  const detached: Entry[] = [];
  for (const entry of byId.values()) {
    if (entry.element?.isConnected) continue;
    // Holding on to a removed element would keep its whole tree alive.
    if (entry.element) byElement.delete(entry.element);
    entry.element = undefined;
    entry.wasActedIn = entry.row && entry.row.scope !== document.documentElement && isActedIn(entry.row.scope);
    if (entry.row) entry.row.scope = document.documentElement;
    detached.push(entry);
  }
  for (const { id } of detached.splice(0, Math.max(0, detached.length - MAX_DETACHED))) byId.delete(id);
  return detached;
}

/** Indexes controls by role, name and each text of their row, or by role and name alone if those are unique. */
function indexByRowText(unmatched: Candidate[]): Map<string, Candidate[]> {
  const index = new Map<string, Candidate[]>();
  for (const candidate of unmatched) {
    for (const text of candidate.row?.texts ?? [""]) {
      const key = `${roleAndName(candidate.control)}\n${text}`;
      const bucket = index.get(key);
      if (bucket) bucket.push(candidate);
      else index.set(key, [candidate]);
    }
  }
  return index;
}

/** Pairs controls with detached entries. An id follows a re-render only if exactly one control matches it. */
function matchDetached(index: Map<string, Candidate[]>, detached: Entry[]): Map<Candidate, Entry> {
  const matches = new Map<Candidate, Entry>();
  for (const old of detached) {
    const identity = roleAndName(old);
    const candidates = index.get(`${identity}\n`) ?? (old.keys?.[0] ? index.get(`${identity}\n${old.keys[0]}`) : []);
    const [match, second] = candidates?.filter((candidate) => fits(old, rowFor(old, candidate))) ?? [];
    const isUnambiguous =
      match && !second && (!match.row || match.row.distinct.length > 0 || match.row.texts.length > 1);
    if (isUnambiguous) matches.set(match, old);
  }
  return matches;
}

/**
 * Whether an entry keeps its id through a change that the action caused. "Play" may become "Pause", and a row's
 * quantity may change, but a row that now shows another item gets a new id.
 */
function survivesAction(
  entry: Entry,
  { control }: Candidate,
  detached: Entry[],
  { replaced, hasOtherMatch }: { replaced: boolean; hasOtherMatch: boolean },
): boolean {
  const { element, role, name } = control;
  if (actedOn.size === 0 || role !== entry.role) return false;
  if (!entry.keys?.[0] || !entry.row) return actedOn.has(element) && !hasOtherMatch;
  const { scope, texts } = rowAtDepth(element, entry.row.depth);
  if (!(replaced ? entry.wasActedIn : isActedIn(scope)) || (!actedOn.has(element) && name !== entry.name)) return false;
  if (entry.hasUniqueName) return !hasOtherMatch;
  // Typing in a row can change the text that identifies it.
  const wasEdited = actedOn.values().some((field) => field.matches("input:read-write") && holds(scope, field));
  if (!texts.includes(entry.keys[0]) && (!wasEdited || hasOtherMatch)) return false;
  const added = texts.filter((text) => !entry.keys?.includes(text));
  return !detached.some(
    (other) => other !== entry && other.name === entry.name && other.keys?.slice(1).some((key) => added.includes(key)),
  );
}
