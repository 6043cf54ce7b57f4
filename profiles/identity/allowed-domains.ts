import { statSync } from "node:fs";
import { Failure, toFailure } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import type { Identity } from "./identity.ts";
import { metadataPath, readMetadata } from "./identity.ts";

/**
 * The domains that an agent may visit: the intersection of its identity's list and the `allow` setting, both read live.
 */
export class AllowedDomains {
  readonly #identity: Identity | undefined;
  readonly #setting: () => string[];
  #stamp: string | undefined;
  #stored: string[] = [];

  constructor(identity: Identity | undefined, setting: () => string[]) {
    this.#identity = identity;
    this.#setting = setting;
  }

  get isLimited(): boolean {
    const own = this.#identityList();
    return own instanceof Failure || own.length > 0 || this.#setting().length > 0;
  }

  /** Undefined if every domain is allowed. */
  get list(): string[] | undefined {
    const [own, setting] = [this.#identityList(), this.#setting()];
    if (own instanceof Failure) throw own;
    const both = [...own, ...setting];
    return both.length ? both.filter((domain) => allows(own, domain) && allows(setting, domain)) : undefined;
  }

  /** The error for a document that an agent may not load, or undefined if it may. */
  policyErrorFor(documentUrl: string): Failure | undefined {
    const [own, setting] = [this.#identityList(), this.#setting()];
    if (!(own instanceof Failure) && own.length + setting.length === 0) return undefined;
    const url = URL.parse(documentUrl.replace(/^blob:/, ""));
    // A document without a host, such as about:blank, was created by one that was allowed.
    if (!url || !/^https?:$/.test(url.protocol)) return undefined;
    if (own instanceof Failure) return own;
    const host = url.hostname.replace(/\.$/, "");
    const name = this.#identity?.name;
    if (!allows(setting, host))
      return outsideAllowlist(host, "this session", setting, "the setting allow (--allow, LATTICES_ALLOW)");
    if (!allows(own, host))
      return outsideAllowlist(host, `"${name}"`, own, `lattices browser profile setup ${name} --allow DOMAINS`);
    return undefined;
  }

  /** If the metadata cannot be read, its error is returned and nothing is allowed. */
  #identityList(): string[] | Failure {
    if (!this.#identity) return [];
    try {
      const file = statSync(metadataPath(this.#identity), { throwIfNoEntry: false });
      const stamp = `${file?.ino} ${file?.size} ${file?.ctimeMs}`;
      if (stamp !== this.#stamp) this.#stored = readMetadata(this.#identity)?.allow ?? [];
      this.#stamp = stamp;
      return this.#stored;
    } catch (error) {
      return toFailure(error);
    }
  }
}

function allows(list: string[], host: string): boolean {
  return list.length === 0 || list.some((domain) => host === domain || host.endsWith(`.${domain}`));
}

function outsideAllowlist(host: string, whose: string, list: string[], where: string): Failure {
  const message = `${shorten(host, 100)} is outside the domains allowed for ${whose}: ${shorten(list.join(", "), 200)}.`;
  return new Failure("policy_denied", message, `Stay on those, or have the user change them: ${where}`);
}
