import type { JSX } from "preact";
import type { Note } from "../api/types";
import { withoutOptions } from "../lib/options";
import { Icon } from "./Icon";
import { lookOf } from "./looks";
import { Prose } from "./Prose";

export function Notes({ notes }: { notes: (Note | string)[] }): JSX.Element | null {
  if (notes.length === 0) return null;
  return (
    <ul class="notes">
      {notes.map((note) => {
        const { level, message }: Note = typeof note === "string" ? { message: note } : note;
        const [tone, icon] = lookOf(level ?? "info");
        // A note with a level is about the job, and the options in it are those of its commands.
        const text = level ? message : withoutOptions(message);
        return (
          <li class={tone}>
            <Icon name={icon} />
            <Prose text={text} />
          </li>
        );
      })}
    </ul>
  );
}
