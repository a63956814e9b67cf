import type { JSX } from "preact";
import type { Cell } from "../api/types";
import { shortened } from "../lib/format";
import { Text } from "./Text";

const LINE_MOST = 200;

function spaces(length: number): JSX.Element | null {
  return length ? (
    <span class="sign" title="Spaces">
      {"·".repeat(length)}
    </span>
  ) : null;
}

/** A cell. No text can pass for NULL or the empty string, and spaces at its ends are shown. */
export function Value({ value, whole }: { value: Cell; whole?: boolean }): JSX.Element {
  if (value === null) return <span class="token null">NULL</span>;
  if (value === "") return <span class="token">empty</span>;
  const full = Object.is(value, -0) ? "-0" : String(value);
  const text = whole ? full : shortened(full, LINE_MOST);
  let start = 0;
  let end = text.length;
  while (start < end && text[start] === " ") start++;
  while (start < end && text[end - 1] === " ") end--;
  return (
    <span class="value">
      {spaces(start)}
      <Text text={text.slice(start, end)} multiline={whole} />
      {spaces(text.length - end)}
    </span>
  );
}
