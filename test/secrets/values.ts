import { createHash } from "node:crypto";

/** Letters and digits that look random, and are the same in every run. */
export function random(seed, length = 32) {
  const digest = (part) => createHash("sha512").update(`${seed} ${part}`).digest("base64");
  return (digest(1) + digest(2)).replace(/[^A-Za-z\d]/g, "").slice(0, length);
}

export function jwt(seed) {
  const part = (json) => Buffer.from(JSON.stringify(json)).toString("base64url");
  return [part({ alg: "HS256", typ: "JWT" }), part({ sub: seed, exp: 4102444800 }), random(seed, 43)].join(".");
}

/** Every encoding spells its first twelve characters differently. */
export const PASSWORD = `Tr0 "u&<b>/é+x9Qz?~w`;
export const CARD = "4000056655665556";
/** With a zero in front, neither can be mistaken for a port, a size or a time. */
export const CVC = "073";
export const ONE_TIME_CODE = "048213";

export const UUID = "550e8400-e29b-41d4-a716-446655440000";
export const COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8";
export const DOCUMENT_ID = `1${random("document", 43)}`;
