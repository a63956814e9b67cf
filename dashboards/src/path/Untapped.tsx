import type { JSX } from "preact";
import type { TappedPath } from "../api/types";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { whatItKeeps } from "./source";

interface Props {
  path: TappedPath;
  active: boolean;
  onAdd?: () => void;
}

export function Untapped({ path, active, onAdd }: Props): JSX.Element {
  const names = [path.dataflow_path_id_string, "*"];
  const next = path.next_taps.find((tap) => names.includes(tap.dataflow_path_id_string));
  if (next && !active)
    return (
      <section class="card">
        <Empty icon="clock" title="The next run will keep its rows">
          <p>
            This run only counted them. Tap {next.data_tap_id} is waiting: {whatItKeeps(next)}.
          </p>
        </Empty>
      </section>
    );
  return (
    <section class="card">
      <Empty icon="tap" title={active ? "This path has no tap" : "This path was not tapped"}>
        <p>
          {active
            ? "Its rows are counted, but not kept. A tap keeps them from now on."
            : "Its rows were counted, but not kept. The next run can keep them, whoever starts it."}
        </p>
        {onAdd && (
          <Button primary onClick={onAdd}>
            Keep its rows
          </Button>
        )}
      </Empty>
    </section>
  );
}
