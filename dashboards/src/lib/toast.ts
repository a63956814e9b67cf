import { Store } from "./store";

const SHOWN_FOR = 6000;

interface Announcement {
  text: string;
  failed: boolean;
  notes: string[];
  offer?: { text: string; run: () => void };
}

export const toast = new Store<Announcement | null>(null);

/** One that failed, or has notes, stays until it is dismissed. */
export function announce(
  text: string,
  failed = false,
  notes: string[] = [],
  offer?: Announcement["offer"],
): void {
  const shown = { text, failed, notes, offer };
  toast.set(shown);
  if (!failed && notes.length === 0)
    setTimeout(() => toast.value === shown && toast.set(null), SHOWN_FOR);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For what a button does. A failure stays on the screen until it is dismissed. */
export function attempt(action: () => Promise<unknown>): void {
  action().catch((error: unknown) => announce(messageOf(error), true));
}
