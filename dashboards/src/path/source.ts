import type { Refresh } from "../api/connection";
import type { Tap, TappedPath } from "../api/types";
import { pathParams, type Params } from "../lib/address";
import { count, counted } from "../lib/format";
import type { Choice } from "../ui/Select";

/** In the address, in place of a tap's id: the rows kept for a failure. */
const LAST_ROWS = "last";
/** Likewise: the tap that kept most on this path. */
const FULLEST = "fullest";

/** The rows that the viewers of a path show. */
export interface Source {
  /** The run's part of the API. */
  api: string;
  params: Params;
  columns: string[];
  /** More rows may come. */
  live: boolean;
}

export function sourceOf(
  run: number,
  path: TappedPath,
  tap: string,
  live: boolean,
  as: string[],
): Source {
  const kept = path.taps.find((each) => String(each.data_tap_id) === tap)?.columns;
  return {
    api: `/runs/${run}`,
    params: {
      ...pathParams(path),
      as,
      ...(tap === LAST_ROWS ? { last_rows: true } : { tap: tap !== FULLEST && tap }),
    },
    columns: kept?.length ? kept : (path.columns ?? []),
    live,
  };
}

/** For answers that read every row. */
export function scanRefresh(source: Source): Refresh {
  return source.live ? "slowly" : "never";
}

/** The tap that kept most, or else the last rows, or else nothing. */
export function defaultTap({ taps, last_rows }: TappedPath): string {
  if (last_rows && !taps.some((tap) => tap.rows_kept)) return LAST_ROWS;
  return taps.length > 1 ? FULLEST : String(taps[0]?.data_tap_id ?? "");
}

export function tapChoices({ taps, last_rows }: TappedPath): Choice[] {
  const choices = taps.map((tap): Choice => [
    String(tap.data_tap_id),
    `Tap ${tap.data_tap_id}: ${whatItKeeps(tap)}`,
  ]);
  if (taps.length > 1) choices.unshift([FULLEST, "The tap that kept most"]);
  return last_rows ? [...choices, [LAST_ROWS, `The last ${counted(last_rows, "row")}`]] : choices;
}

export function whatItKeeps(tap: Tap): string {
  const limits = [
    tap.where && `where ${tap.where}`,
    tap.sample && `sample ${tap.sample}`,
    tap.max_rows !== null && `at most ${count(tap.max_rows)}`,
    tap.columns?.length && `columns ${tap.columns.join(", ")}`,
    tap.mask?.length && `masking ${tap.mask.join(", ")}`,
  ];
  const rows = limits.filter(Boolean).join("; ") || "every row";
  return tap.dataflow_path_id_string === "*" ? `${rows}, on every path` : rows;
}
