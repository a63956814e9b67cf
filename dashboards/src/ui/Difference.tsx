import type { JSX } from "preact";

/** How two values differ, in the server's words. It has none where that is plain to see. */
export function Difference({ how }: { how?: string | null }): JSX.Element | null {
  return how ? <small class="difference"> ({how})</small> : null;
}
