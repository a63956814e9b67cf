import type { JSX } from "preact";
import type { LogEvent } from "../api/types";
import { Badge } from "../ui/Badge";

type Kind = Pick<LogEvent, "event_name" | "stream">;

const WORDS: Record<string, string> = {
  OnError: "error",
  OnTaskFailed: "failed",
  OnWarning: "warning",
  OnInformation: "info",
  OnPreExecute: "start",
  OnPostExecute: "end",
  OnVariableValueChanged: "variable",
};

export function kindOf({ event_name, stream }: Kind): string {
  return stream ?? WORDS[event_name] ?? event_name.replace(/^On/, "").toLowerCase();
}

export function isAlarming(kind: string): boolean {
  return kind === "error" || kind === "failed" || kind === "warning";
}

export function EventKind({ of }: { of: Kind }): JSX.Element {
  const kind = kindOf(of);
  return isAlarming(kind) ? <Badge word={kind} plain /> : <span class="kind">{kind}</span>;
}
