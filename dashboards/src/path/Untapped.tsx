import type { JSX } from "preact";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";

export function Untapped({ active, onAdd }: { active: boolean; onAdd?: () => void }): JSX.Element {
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
