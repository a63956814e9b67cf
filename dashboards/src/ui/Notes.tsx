import type { JSX } from "preact";
import type { Note } from "../api/types";
import { Icon } from "./Icon";
import { lookOf } from "./looks";
import { Prose } from "./Prose";

export function Notes({ notes }: { notes: (Note | string)[] }): JSX.Element | null {
  if (notes.length === 0) return null;
  return (
    <ul class="notes">
      {notes.map((note) => {
        const { level = "info", message } = typeof note === "string" ? { message: note } : note;
        const [tone, icon] = lookOf(level);
        return (
          <li class={tone}>
            <Icon name={icon} />
            <Prose text={message} />
          </li>
        );
      })}
    </ul>
  );
}
