import { copy } from "../api/download";
import type { Params } from "../lib/address";
import { counted } from "../lib/format";

const MOST_ROWS = 10_000;

/** Spreadsheets split what is pasted at tabs, and read quotes as CSV has them. */
function withTabs(csv: string): string {
  return csv.replace(/(?:"[^"]*")+|[^,\n]+|,/g, (part) => {
    if (part === ",") return "\t";
    return part.includes("\t") && !part.startsWith('"') ? `"${part}"` : part;
  });
}

/** It goes through the server's CSV, which keeps a cell from being run as a formula. */
export function copyData(path: string, params: Params, total: number): void {
  copy(path, { ...params, limit: MOST_ROWS }, async (csv) => {
    await navigator.clipboard.writeText(withTabs(csv));
    return total > MOST_ROWS
      ? `Copied the first ${counted(MOST_ROWS, "row")}. Download the CSV for the rest.`
      : `Copied ${counted(total, "row")}.`;
  });
}
