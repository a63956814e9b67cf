import { Store } from "./store";

const SHOWN_FOR = 6000;

export const toast = new Store<{ text: string; failed: boolean } | null>(null);

export function announce(text: string, failed = false): void {
  const shown = { text, failed };
  toast.set(shown);
  if (!failed) setTimeout(() => toast.value === shown && toast.set(null), SHOWN_FOR);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For what a button does. A failure stays on the screen until it is dismissed. */
export function attempt(action: () => Promise<unknown>): void {
  action().catch((error: unknown) => announce(messageOf(error), true));
}
