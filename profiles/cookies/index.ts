export { planImport, requireSomething, runImport, targetMissing, targetName } from "./import.ts";
export { dryRunReport, importReport } from "./report.ts";
export { Selection, sitesOf } from "./selection.ts";
export { listSources } from "./sources.ts";
