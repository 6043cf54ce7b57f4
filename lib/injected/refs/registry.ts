import { holds } from "../dom/tree.ts";
import { type Control, describe } from "../read/controls.ts";
import { keysOf, loneRowOf, type Row, rowAtDepth, rowsOf } from "./rows.ts";

/** An id and its one meaning: a role, a name and, where the name is not unique, the text of a row. */
export interface Entry {
  readonly id: number;
  role: string;
  name: string;
  keys?: string[];
  /** Its name is unique, so its keys only guard against its row showing another item. */
  isLone?: boolean;
  row?: Pick<Row, "scope" | "depth" | "isLoose">;
  /** Undefined while no element has this meaning. */
  element?: Element;
  /** The session's action was in its row when the row was taken off the page. */
  wasActedIn?: boolean;
  /** What the element that had this meaning has become. */
  successor?: Entry;
}

const MAX_ORPHANS = 20_000;

const byId = new Map<number, Entry>();
const byElement = new WeakMap<Element, Entry>();
let lastId = 0;
const actedOn = new Set<Element>();

export function entryById(id: number): Entry | undefined {
  return byId.get(id);
}

export function entryOf(element: Element): Entry {
  return byElement.get(element) ?? register(describe(element));
}

/** Until the next snapshot, a change of this element's name or row is the doing of the session's own action. */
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
  entry.successor = undefined;
  byElement.set(element, entry);
}

function meaningOf({ role, name }: Pick<Control, "role" | "name">): string {
  return `${role} ${name}`;
}

function fits(entry: Entry, row: Row | undefined): boolean {
  return entry.keys?.every((key) => row?.pieces.includes(key)) ?? true;
}

interface Placed {
  control: Control;
  /** Undefined where the name is unique. */
  row: Row | undefined;
  position: number;
}

function remember(entry: Entry, { control, row, position }: Placed): void {
  entry.role = control.role;
  entry.name = control.name;
  if (!row) return rememberLoneRow(entry, control.element);
  if (entry.isLone) entry.keys = undefined;
  entry.isLone = false;
  entry.keys ??= keysOf(row, position);
  entry.row = { scope: row.scope, depth: row.depth, isLoose: row.isLoose };
}

/** The only row of a list can come to show another item too. */
function rememberLoneRow(entry: Entry, element: Element): void {
  if (entry.keys && !entry.isLone) return;
  const lone = loneRowOf(element);
  Object.assign(entry, {
    isLone: true,
    keys: lone && [lone.key],
    row: lone && { scope: lone.row.scope, depth: lone.row.depth },
  });
}

function rowFor(entry: Entry, { control, row }: Placed): Row | undefined {
  return row ?? (entry.row && rowAtDepth(control.element, entry.row.depth));
}

/**
 * Gives each control that is shown the id of its meaning. `isUnchanged` spares the work for an element in which
 * nothing has happened.
 */
export function reconcile(controls: readonly Control[], isUnchanged: (element: Element) => boolean): void {
  const unplaced: Placed[] = [];
  for (const peers of Map.groupBy(controls, meaningOf).values()) {
    const isCurrent = (control: Control): boolean => {
      const entry = byElement.get(control.element);
      if (entry?.name !== control.name || entry.role !== control.role) return false;
      if (!entry.row || (entry.isLone && peers.length > 1)) return peers.length === 1;
      return isUnchanged(entry.row.scope) || stillFits(entry, control.element);
    };
    if (peers.every(isCurrent)) continue;
    // A scrolling region is the same one whatever rows it shows.
    const rows = peers.length > 1 && peers[0]?.role !== "scrollable" ? rowsOf(peers.map(({ element }) => element)) : [];
    peers.forEach((control, index) => {
      const placed = { control, row: rows[index], position: index + 1 };
      const entry = byElement.get(control.element);
      if (entry && meaningOf(entry) === meaningOf(control) && fits(entry, rowFor(entry, placed)))
        remember(entry, placed);
      else unplaced.push(placed);
    });
  }
  if (unplaced.length) place(unplaced);
}

/** A change in one row of thousands needs no look at the others, as long as it leaves that row what it was. */
function stillFits(entry: Entry, element: Element): boolean {
  if (!entry.row || entry.row.isLoose) return false;
  const row = rowAtDepth(element, entry.row.depth);
  return row.scope === entry.row.scope && fits(entry, row);
}

/** Finds ids for controls that are new, or whose meaning has changed. */
function place(unplaced: Placed[]): void {
  const former = new Map<Placed, Entry>();
  for (const placed of unplaced) {
    const entry = byElement.get(placed.control.element);
    if (!entry) continue;
    former.set(placed, entry);
    byElement.delete(placed.control.element);
    entry.element = undefined;
  }
  const orphans = takeOrphans();
  const index = indexByPiece(orphans.length ? unplaced : []);
  const heirs = findHeirs(index, orphans);
  const inherited = new Set(heirs.values());
  // A row that was drawn anew with other details is still known by its first key.
  const replaced = new Set<Placed>();
  for (const orphan of orphans.filter((entry) => entry.keys && !inherited.has(entry))) {
    const [placed, rival] = index.get(`${meaningOf(orphan)}\n${orphan.isLone ? "" : orphan.keys?.[0]}`) ?? [];
    if (!placed || rival || former.has(placed)) continue;
    former.set(placed, orphan);
    replaced.add(placed);
  }
  for (const placed of unplaced) {
    const previous = former.get(placed);
    let entry = heirs.get(placed);
    const survives =
      previous &&
      !inherited.has(previous) &&
      !previous.element &&
      survivesOwnAction(previous, placed, orphans, {
        replaced: replaced.has(placed),
        hasOtherHeir: entry !== undefined,
      });
    if (survives) {
      entry = previous;
      if (placed.row) entry.keys = undefined;
    }
    if (entry) bind(entry, placed.control.element);
    else entry = register(placed.control);
    remember(entry, placed);
    if (previous && !previous.element) previous.successor = entry;
  }
}

function isActedIn(scope: Element): boolean {
  return actedOn.values().some((element) => holds(scope, element));
}

function takeOrphans(): Entry[] {
  const orphans: Entry[] = [];
  for (const entry of byId.values()) {
    if (entry.element?.isConnected) continue;
    // Holding on to a removed element would keep its whole tree alive.
    if (entry.element) byElement.delete(entry.element);
    entry.element = undefined;
    entry.wasActedIn = entry.row && entry.row.scope !== document.documentElement && isActedIn(entry.row.scope);
    if (entry.row) entry.row.scope = document.documentElement;
    orphans.push(entry);
  }
  for (const { id } of orphans.splice(0, Math.max(0, orphans.length - MAX_ORPHANS))) byId.delete(id);
  return orphans;
}

/** Controls by their meaning and each text of their row, or by their meaning alone where it is unique. */
function indexByPiece(unplaced: Placed[]): Map<string, Placed[]> {
  const index = new Map<string, Placed[]>();
  for (const placed of unplaced) {
    for (const piece of placed.row?.pieces ?? [""]) {
      const key = `${meaningOf(placed.control)}\n${piece}`;
      const bucket = index.get(key);
      if (bucket) bucket.push(placed);
      else index.set(key, [placed]);
    }
  }
  return index;
}

/** An id follows a re-render only where exactly one control has its meaning. */
function findHeirs(index: Map<string, Placed[]>, orphans: Entry[]): Map<Placed, Entry> {
  const heirs = new Map<Placed, Entry>();
  for (const orphan of orphans) {
    const meaning = meaningOf(orphan);
    const candidates =
      index.get(`${meaning}\n`) ?? (orphan.keys?.[0] ? index.get(`${meaning}\n${orphan.keys[0]}`) : []);
    const [heir, rival] = candidates?.filter((placed) => fits(orphan, rowFor(orphan, placed))) ?? [];
    const alone = heir && !rival && (!heir.row || heir.row.distinct.length > 0 || heir.row.pieces.length > 1);
    if (alone) heirs.set(heir, orphan);
  }
  return heirs;
}

/** "Play" may become "Pause", and a row's quantity may change; a row that now shows another item is not the same. */
function survivesOwnAction(
  entry: Entry,
  { control }: Placed,
  orphans: Entry[],
  { replaced, hasOtherHeir }: { replaced: boolean; hasOtherHeir: boolean },
): boolean {
  const { element, role, name } = control;
  if (actedOn.size === 0 || role !== entry.role) return false;
  if (!entry.keys?.[0] || !entry.row) return actedOn.has(element) && !hasOtherHeir;
  const { scope, pieces } = rowAtDepth(element, entry.row.depth);
  if (!(replaced ? entry.wasActedIn : isActedIn(scope)) || (!actedOn.has(element) && name !== entry.name)) return false;
  if (entry.isLone) return !hasOtherHeir;
  // Typing in a row can change the very text that it is known by.
  const wasEdited = actedOn.values().some((field) => field.matches("input:read-write") && holds(scope, field));
  if (!pieces.includes(entry.keys[0]) && (!wasEdited || hasOtherHeir)) return false;
  const arrived = pieces.filter((piece) => !entry.keys?.includes(piece));
  return !orphans.some(
    (other) =>
      other !== entry && other.name === entry.name && other.keys?.slice(1).some((key) => arrived.includes(key)),
  );
}
