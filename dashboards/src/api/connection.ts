// One poll a tab learns whether the server is there, and whether anything has changed.
import { isActive } from "../lib/format";
import { Store } from "../lib/store";
import { ApiError, request } from "./client";
import type { Status } from "./types";

const POLL_INTERVAL = 500;
const POLL_TIMEOUT = 15_000;

export type Connection = "connected" | "no collector" | "disconnected" | "locked";

export const connection = new Store<Connection>("connected");
export const home = new Store("");
/** Whether the server refuses this token's changes, so that their controls are left out. */
export const readOnly = new Store(false);

interface Changes {
  version: number;
  collector: boolean;
  read_only: boolean;
  home: string;
}

/** Counters. An answer that depends on one is fetched again when it moves. */
export const refreshes = {
  never: new Store(0),
  /** Something was stored. */
  changes: new Store(0),
  /** That, or a second has passed: for durations and rates. */
  clock: new Store(0),
  /** At most every other second: for answers that read every row. */
  slowly: new Store(0),
};
export type Refresh = keyof typeof refreshes;

/** For an answer that reads every row. The change to "never" fetches it a last time. */
export function whileActive(...runs: { status: Status }[]): Refresh {
  return runs.some(({ status }) => isActive(status)) ? "slowly" : "never";
}

export const reconnections = new Store(0);

const advance = (counter: Store<number>): void => counter.set(counter.value + 1);

function becomes(state: Connection): void {
  const wasCutOff = connection.value === "disconnected" || connection.value === "locked";
  if (wasCutOff && state !== connection.value) advance(reconnections);
  connection.set(state);
}

export async function watchChanges(): Promise<never> {
  let version: number | undefined;
  for (let poll = 1; ; poll++) {
    try {
      const now = await request<Changes>("/changes", {
        signal: AbortSignal.timeout(POLL_TIMEOUT),
      });
      becomes(now.collector ? "connected" : "no collector");
      home.set(now.home);
      readOnly.set(now.read_only);
      const changed = now.version !== version;
      version = now.version;
      if (changed) advance(refreshes.changes);
      if (changed || poll % 2 === 0) advance(refreshes.clock);
      if (poll % 4 === 0) refreshes.slowly.set(refreshes.changes.value);
    } catch (error) {
      becomes(error instanceof ApiError && error.status === 401 ? "locked" : "disconnected");
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
  }
}
