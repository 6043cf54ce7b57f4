/** What we do by script raises no trusted event, so a recorder has to be told of it. */
export const recorderHooks: {
  edited?(field: Element): void;
  scrolling?(running: boolean): void;
  /** Set while a secret of the vault is being entered. */
  fromVault?: { name: string; field: Element };
} = {};
