import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../lib/router";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Text } from "../ui/Text";

/** With none chosen, all are shown. */
export function ColumnPicker({ all, chosen }: { all: string[]; chosen: string[] }): JSX.Element {
  const query = useQuery();
  const [ticked, setTicked] = useState<string[]>();
  const shown = chosen.length ? chosen : all;

  function apply(names: string[]): void {
    query.set({ column: names.length === all.length ? null : names });
    setTicked(undefined);
  }

  return (
    <>
      <Button icon="columns" onClick={() => setTicked(shown)}>
        {chosen.length ? `${chosen.length} of ${all.length} columns` : "All columns"}
      </Button>
      {ticked && (
        <Dialog title="Columns to show" onClose={() => setTicked(undefined)}>
          <div class="ticks">
            {all.map((name) => (
              <label>
                <input
                  type="checkbox"
                  checked={ticked.includes(name)}
                  onChange={({ currentTarget: { checked } }) =>
                    setTicked(
                      all.filter((each) => (each === name ? checked : ticked.includes(each))),
                    )
                  }
                />
                <Text text={name} />
              </label>
            ))}
          </div>
          <footer class="toolbar">
            <Button onClick={() => setTicked(all)}>All</Button>
            <Button onClick={() => setTicked([])}>None</Button>
            <span class="spacer" />
            <Button primary disabled={ticked.length === 0} onClick={() => apply(ticked)}>
              Show
            </Button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
