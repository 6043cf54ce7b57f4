import type { Coordinates } from "../../page-api/inspector.ts";

/**
 * Emulates geolocation in the page's main world. Chrome's own override needs the permission, which applies to the whole
 * browser: granting it would give the real position to the site's pages in other tabs.
 */

/** A parameter of the function that this script is wrapped in. Null ends the emulation. */
declare const emulatedPlace: Coordinates | null;

const MOVE_EVENT = "lattices-move";

function install(first: Coordinates): void {
  let position: Coordinates | null = first;
  const watchers = new Map<number, PositionCallback>();
  // High enough not to collide with the ids of real watchers.
  let lastWatch = 1_000_000;
  const notify = (callback: PositionCallback): void => {
    const plain = { altitude: null, altitudeAccuracy: null, heading: null, speed: null, ...position };
    const timestamp = Date.now();
    const coords = { ...plain, toJSON: () => plain } as GeolocationCoordinates;
    setTimeout(() => callback({ coords, timestamp, toJSON: () => ({ coords: plain, timestamp }) }));
  };
  performance.addEventListener(MOVE_EVENT, (event) => {
    event.preventDefault();
    position = (event as CustomEvent<Coordinates | null>).detail;
    if (position) watchers.forEach(notify);
  });
  const { getCurrentPosition, watchPosition, clearWatch } = Geolocation.prototype;
  Object.assign(Geolocation.prototype, {
    getCurrentPosition(callback, ...rest) {
      return position ? notify(callback) : getCurrentPosition.call(this, callback, ...rest);
    },
    watchPosition(callback, ...rest) {
      if (!position) return watchPosition.call(this, callback, ...rest);
      watchers.set(++lastWatch, callback);
      notify(callback);
      return lastWatch;
    },
    clearWatch(id) {
      if (!watchers.delete(id)) clearWatch.call(this, id);
    },
  } satisfies Geolocation);
  const { query } = Permissions.prototype;
  Permissions.prototype.query = async function (descriptor) {
    const status = await query.call(this, descriptor);
    return position && descriptor.name === "geolocation"
      ? Object.defineProperty(status, "state", { value: "granted" })
      : status;
  };
}

const isFirst = performance.dispatchEvent(new CustomEvent(MOVE_EVENT, { detail: emulatedPlace, cancelable: true }));
if (isFirst && emulatedPlace && isSecureContext) install(emulatedPlace);
