/** `browser_companion` is not in the default listing, so replies that call for it spell it out. */
export function usageFor(identity: string): string {
  const call = `browser_batch {steps: [{tool: "browser_companion", args: {action: "observe", profile: "${identity}"}}]}`;
  return `${call} reads the page. Action "resolve" finds an element; "act" clicks a ref, or takes a value, key or url.`;
}
