import type { JSX } from "preact";
import type { Cell } from "../api/types";
import { Value } from "../ui/Value";

/** The value of a parameter or variable, unless it was kept out of the record. */
export function Setting({ value, sensitive }: { value: Cell; sensitive: boolean }): JSX.Element {
  return sensitive ? (
    <span class="token">sensitive, not recorded</span>
  ) : (
    <Value value={value} whole />
  );
}
