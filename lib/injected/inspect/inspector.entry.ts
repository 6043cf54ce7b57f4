import type { InspectorApi } from "../../page-api/inspector.ts";
import { audit } from "./audit.ts";
import { elementsAround, overflow } from "./layout.ts";
import { store, storedNames } from "./storage.ts";
import { vitals } from "./vitals.ts";

/** Loaded into the isolated world when an inspect tool first needs it. */

const inspector: InspectorApi = {
  audit,
  elementsAround,
  overflow,
  store,
  storedNames,
  vitals,
  scrollTo: (left: number, top: number): void => scrollTo({ left, top, behavior: "instant" }),
  isSecure: (): boolean => isSecureContext,
};

Reflect.set(globalThis, "latticesInspector", inspector);
