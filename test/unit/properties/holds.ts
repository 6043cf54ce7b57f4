import * as fc from "fast-check";

/** Checks a property on the same inputs every time. */
export function holds(property, numRuns = 300) {
  return fc.assert(property, { seed: 42, numRuns });
}

/** Text put together from pieces that matter to a parser. */
export function textOf(pieces, maxLength = 12) {
  return fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((chosen) => chosen.join(""));
}
