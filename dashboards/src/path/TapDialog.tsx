import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { post } from "../api/client";
import type { Path, Run } from "../api/types";
import { pathParams } from "../lib/address";
import { isActive, pathName } from "../lib/format";
import { names, withFields } from "../lib/forms";
import { announce, messageOf } from "../lib/toast";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Notes } from "../ui/Notes";

const FIELDS = [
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
  const [refusal, setRefusal] = useState("");
  // What the dialog offered when it opened is what it does, even if the run ends meanwhile.
  const [next] = useState(!isActive(run.status));

  // A second click can come before the page is drawn again, so this is no state.
  const sending = useRef(false);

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
    onClose();
  }

  return (
    <Dialog title={`Tap ${pathName(path)}${next ? " in the next run" : ""}`} onClose={onClose}>
      <form
        class="form"
        onSubmit={withFields((fields) => {
          if (sending.current) return;
          sending.current = true;
          add(fields).catch((error: unknown) => {
            sending.current = false;
            setRefusal(messageOf(error));
          });
        })}
      >
        <p>With nothing filled in, the tap keeps every row.</p>
        {FIELDS.map(([name, label, example], i) => (
          <label>
            {label}
            <input name={name} placeholder={example} autocomplete="off" autofocus={i === 0} />
          </label>
        ))}
        <div role="alert">
          {refusal && <Notes notes={[{ level: "error", message: refusal }]} />}
        </div>
        <Button type="submit" primary>
          Add the tap
        </Button>
      </form>
    </Dialog>
  );
}
