export { planImport, requireSomething, runImport, targetMissing, targetName } from "./import/import.ts";
export { dryRunReport, importReport } from "./import/report.ts";
export { Selection, sitesOf } from "./import/selection.ts";
export { listSources } from "./sources/find.ts";
