import type { StorageArea } from "../../page-api/inspector.ts";

/** Names with the lengths of their values, which never leave the page. Null if the document may not use storage. */
export function storedNames(area: StorageArea): [name: string, chars: number][] | null {
  try {
    const storage = window[area];
    const names = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
    return names.sort().map((name) => [name, storage.getItem(name)?.length ?? 0]);
  } catch {
    return null;
  }
}

/**
 * Sets an item. Without `value` it removes the item, and without `name` it clears the area. Returns the number of items
 * affected, or the name of the browser's exception.
 */
export function store({ area, name, value }: { area: StorageArea; name?: string; value?: string }): number | string {
  try {
    const storage = window[area];
    const before = storage.length;
    if (name === undefined) storage.clear();
    else if (value === undefined) storage.removeItem(name);
    else storage.setItem(name, value);
    return value === undefined ? before - storage.length : 1;
  } catch (error) {
    return (error as DOMException).name;
  }
}
