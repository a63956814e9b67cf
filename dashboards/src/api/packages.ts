// The answers about a package: its health, its figures' histories, and what stands for every run.
import type { Note, Status, Tap } from "./types";

export interface Health {
  package_name: string;
  state: string;
  reason: string;
  cause: string | null;
  execution_id: number | null;
  last_start_time: string | null;
  next_due_time: string | null;
  suggestion: string | null;
}

/** Its keys are the parameters that ask for its history. */
export type Figure = Record<
  "kind" | "task" | "path" | "column" | "from" | "from_task",
  string | null
> & { figure: string };

export interface Point {
  execution_id: number;
  start_time: string;
  status: Status;
  trouble: string | null;
  code_changed: boolean;
  finding: string | null;
  value?: number;
  text?: string;
  usual_low?: number;
  usual_high?: number;
}

export interface Series {
  of: Figure;
  label: string | null;
  points: Point[];
  columns: string[];
  figures: { figure: string; label: string | null }[];
  notes: Note[];
}

export interface Expectation {
  every_seconds: number | null;
  schedule: string | null;
  zone: string | null;
  grace_seconds: number | null;
  within_seconds: number | null;
}

export interface StandingTap extends Tap {
  keep: number | null;
  alert: boolean;
}

export interface Standing {
  expectations: Expectation[];
  taps: StandingTap[];
}
