import type { PathName, Run, Status } from "../api/types";

const WHOLE = new Intl.NumberFormat("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const padded = (value: number, width = 2): string => String(value).padStart(width, "0");

export function count(value: number | null): string {
  return value === null ? "–" : WHOLE.format(value);
}

export function compact(value: number): string {
  return COMPACT.format(value);
}

/** A real is sure to hold 15 digits, so one that needs more does not pass for exact. */
export function real(value: number): string {
  return Math.abs(value) < 1e15
    ? String(Number(value.toPrecision(15)))
    : `~${value.toExponential(14).replace(/\.?0*e/, "e")}`;
}

export function counted(value: number, noun: string, plural = `${noun}s`): string {
  return `${count(value)} ${value === 1 ? noun : plural}`;
}

export function duration(milliseconds: number | null): string {
  if (milliseconds === null) return "–";
  if (milliseconds < 1000) return `${Number(milliseconds.toFixed(1))} ms`;
  if (milliseconds < 60_000) return `${(Math.floor(milliseconds / 100) / 10).toFixed(1)} s`;
  const seconds = Math.floor(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${padded(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h ${padded(minutes % 60)}m`;
}

function clock(time: Date): string {
  return [time.getHours(), time.getMinutes(), time.getSeconds()].map((n) => padded(n)).join(":");
}

/** Times are shown in the browser's zone. */
export function dateTime(iso: string | null): string {
  if (iso === null) return "–";
  const time = new Date(iso);
  const day = `${time.getFullYear()}-${padded(time.getMonth() + 1)}-${padded(time.getDate())}`;
  return `${day} ${clock(time)}`;
}

export function timeOfDay(iso: string): string {
  const time = new Date(iso);
  return `${clock(time)}.${padded(time.getMilliseconds(), 3)}`;
}

export function shortened(text: string, most: number): string {
  const characters = [...text.slice(0, 2 * most + 2)];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}

/** As much of a message as a line can show, and from near the match if that is far in. */
export function excerpt(message: string, wanted: string): string {
  const [most, beforeMatch] = [400, 60];
  const start = message.toLowerCase().indexOf(wanted.toLowerCase()) - beforeMatch;
  return shortened(start > 0 ? `…${message.slice(start)}` : message, most);
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `Paths[Sort.Sort Output]` is `Sort.Sort Output`. */
export function pathName(path: PathName): string {
  return path.dataflow_path_id_string.replace(/^Paths\[(.*)\]$/s, "$1");
}

/** `\Package\Load\Orders` is `Load\Orders`. */
export function taskName(packagePath: string): string {
  return packagePath.replace(/^\\(Package\\)?/, "");
}

export function exit(ended: { exit_code: number | null; signal: number | null }): string {
  if (ended.signal) return `signal ${ended.signal}`;
  return ended.exit_code ? `exit ${ended.exit_code}` : "";
}

export function trouble(run: Run): string {
  const failed = run.failed_tasks > 0 && counted(run.failed_tasks, "failed task");
  const silent =
    run.out_of_contact_since && `out of contact since ${dateTime(run.out_of_contact_since)}`;
  const logged = run.trouble === "error" && "logged an error";
  const marked = run.mark && `marked ${run.mark}`;
  const unusual = run.unusual[0] && `unusual: ${run.unusual[0].message}`;
  return [exit(run), failed, logged, run.incomplete && "incomplete record", silent, marked, unusual]
    .filter(Boolean)
    .join(", ");
}

export function isActive(status: Status): boolean {
  return status === "created" || status === "running";
}
