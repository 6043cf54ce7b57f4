/** How a reply asks for a tool that the client may not have listed. */
export function spelledOut(tool: `browser_${string}`, args: string): string {
  return `call browser_batch {steps: [{tool: "${tool}", args: ${args}}]}`;
}
