import { requestText } from "../api/client";
import { address, type Params } from "../lib/address";
import { counted } from "../lib/format";
import { announce } from "../lib/toast";

const MOST_ROWS = 10_000;

/** Spreadsheets split what is pasted at tabs, and read quotes as CSV has them. */
function withTabs(csv: string): string {
  return csv.replace(/(?:"[^"]*")+|[^,\n]+|,/g, (part) => {
    if (part === ",") return "\t";
    return part.includes("\t") && !part.startsWith('"') ? `"${part}"` : part;
  });
}

/** It goes through the server's CSV, which keeps a cell from being run as a formula. */
export async function copyData(path: string, params: Params, total: number): Promise<void> {
  const csv = await requestText(address(path, { ...params, limit: MOST_ROWS }));
  await navigator.clipboard.writeText(withTabs(csv));
  announce(
    total > MOST_ROWS
      ? `Copied the first ${counted(MOST_ROWS, "row")}. Download the CSV for the rest.`
      : `Copied ${counted(total, "row")}.`,
  );
}
