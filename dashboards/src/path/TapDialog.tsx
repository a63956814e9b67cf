import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { post } from "../api/client";
import type { Path, Run } from "../api/types";
import { pathParams } from "../lib/address";
import { isActive, pathName } from "../lib/format";
import { names } from "../lib/forms";
import { announce } from "../lib/toast";
import { FormDialog, type FormField } from "../ui/FormDialog";

export const TAP_FIELDS: FormField[] = [
  ["where", "Only rows where", 'Amount > 100 AND Country = "DE"'],
  ["sample", "Sample", "100, 5% or 5%:OrderId"],
  ["max_rows", "At most", "A number of rows"],
  ["column", "Only the columns", "A, B"],
  ["mask", "Mask the columns", "A, B"],
];

interface Props {
  run: Run;
  path: Path;
  onAdded: (tap: number) => void;
  onClose: () => void;
}

export function TapDialog({ run, path, onAdded, onClose }: Props): JSX.Element {
  // What the dialog offered when it opened is what it does, even if the run ends meanwhile.
  const [next] = useState(!isActive(run.status));

  async function add(fields: Record<string, string>): Promise<void> {
    const { data_tap_id: tap, notes } = await post<{ data_tap_id: number; notes: string[] }>(
      `/runs/${run.execution_id}/taps`,
      {
        ...pathParams(path),
        ...fields,
        column: names(fields.column),
        mask: names(fields.mask),
        next,
      },
    );
    const done = next
      ? `waits for the next run of ${run.package_name}, and can be removed under Taps`
      : "is in place";
    announce([`Tap ${tap} ${done}.`, ...notes].join(" "));
    if (!next) onAdded(tap);
  }

  return (
    <FormDialog
      title={`Tap ${pathName(path)}${next ? " in the next run" : ""}`}
      about="With nothing filled in, the tap keeps every row."
      fields={TAP_FIELDS}
      action="Add the tap"
      onSubmit={add}
      onClose={onClose}
    />
  );
}
