import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import { type FoundSecret, SECRET_BINDING } from "../../page-api/types.ts";
import { isCredentialName, isRandom, suggestsCredential, tokensIn } from "../../secrets/names.ts";
import type { SecretStore } from "../../secrets/store.ts";
import type { CdpSession } from "../cdp/session.ts";
import { WORLD_NAME } from "./context.ts";

/**
 * Learns a tab's secrets as Chrome reports them. Asking for them when a reply is made would miss a token that has been
 * replaced since, and would get no answer from a page that is busy or shows a dialog.
 */
export function followSecrets(secrets: SecretStore, cdp: CdpSession): Promise<unknown> {
  const learnEntry = (name: string, value: string, isHttpOnly = false): void => {
    for (const token of tokensIn(name, value, isHttpOnly)) secrets.learn(token, "stored");
  };
  const learnCookie = ({ name, value, httpOnly }: Protocol.Network.Cookie): void => learnEntry(name, value, httpOnly);
  cdp.on("Runtime.bindingCalled", ({ name, payload }) => {
    if (name === SECRET_BINDING) secrets.learnFound(JSON.parse(payload) as FoundSecret[]);
  });
  cdp.on("DOMStorage.domStorageItemAdded", ({ key, newValue }) => learnEntry(key, newValue));
  cdp.on("DOMStorage.domStorageItemUpdated", ({ key, newValue }) => learnEntry(key, newValue));
  cdp.on("Network.requestWillBeSent", ({ request: { url, urlFragment = "", postData = "", headers } }) => {
    if (url.startsWith("http")) for (const text of [url + urlFragment, postData]) secrets.learnFromRequest(text);
    learnHeaders(secrets, headers);
  });
  cdp.on("Page.navigatedWithinDocument", ({ url }) => secrets.learnFromRequest(url));
  cdp.on("Network.requestWillBeSentExtraInfo", ({ headers, associatedCookies }) => {
    for (const { cookie } of associatedCookies) learnCookie(cookie);
    learnHeaders(secrets, headers);
  });
  cdp.on("Network.responseReceivedExtraInfo", ({ headers }) => {
    const lines = Object.entries(headers).flatMap(([name, all]) => (/^set-cookie$/i.test(name) ? all.split("\n") : []));
    for (const line of lines) {
      const [, name = "", value = ""] = /^([^=;]*)=([^;]*)/.exec(line) ?? [];
      learnEntry(name, value.trim(), /;\s*httponly/i.test(line));
    }
    learnHeaders(secrets, headers);
  });
  return Promise.all([
    cdp.send("Runtime.addBinding", { name: SECRET_BINDING, executionContextName: WORLD_NAME }),
    cdp.send("DOMStorage.enable"),
    // A person's page has made its requests already.
    cdp.send("Network.getCookies", {}).then(({ cookies }) => cookies.forEach(learnCookie), ignore),
  ]);
}

function learnHeaders(secrets: SecretStore, headers: Protocol.Network.Headers): void {
  for (const [name, value] of Object.entries(headers)) {
    if (/cookie$|-authenticate$/i.test(name) || !suggestsCredential(name)) continue;
    const credential = value.split(" ").at(-1) as string;
    if (isCredentialName(name) || isRandom(credential)) secrets.learn(credential);
    if (/^Basic /i.test(value))
      secrets.learn(
        Buffer.from(credential, "base64")
          .toString()
          .replace(/^[^:]*:/, ""),
      );
  }
}
