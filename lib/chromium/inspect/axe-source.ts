import source from "axe-core/axe.min.js" with { type: "text" };

/** In a module of its own, so that only an audit loads it. */
export const axeSource: string = source;
