import { Failure } from "../../../lib/base/failure.ts";
import { settingsPageRefusal } from "../../../lib/policy/urls.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";

/** Why an agent may not see the document at this address, if it may not. The person's own browsing is not limited. */
export function refusalOf(address: string, limits: AllowedDomains): Failure | undefined {
  const protocol = URL.parse(address)?.protocol;
  if (protocol === "http:" || protocol === "https:") return settingsPageRefusal(address) ?? limits.refusalOf(address);
  const message = `The companion reaches only http and https pages, not ${protocol ?? "empty"} ones.`;
  return new Failure("policy_denied", message, 'Open one with browser_companion {action: "act", url}.');
}
