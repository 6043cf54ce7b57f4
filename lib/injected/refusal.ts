import type { Refusal } from "../page-api/types.ts";

export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(code: Refusal["code"], message: string, next: string) {
    super(message);
    this.refusal = { code, message, next };
  }
}
