import type { JSX } from "preact";
import { sentence } from "../lib/format";

/** One of Tapline's own messages, which put commands between backticks. */
export function Prose({ text }: { text: string }): JSX.Element {
  // One that begins with the name of a file or table keeps it as it is.
  const parts = (/^[a-z]+ /.test(text) ? sentence(text) : text).split(/`([^`]+)`/);
  return <span class="prose">{parts.map((part, i) => (i % 2 ? <code>{part}</code> : part))}</span>;
}
