import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { count } from "../lib/format";
import { useQuery } from "../lib/router";
import { Button } from "../ui/Button";

/** `batches` is unknown while a batch loads. */
export function BatchPager({ batch, batches }: { batch?: number; batches?: number }): JSX.Element {
  const query = useQuery();
  const known = useRef(0);
  known.current = batches ?? known.current;
  const show = (batch: number | null): void => query.set({ batch, row: null });
  const paging = batch !== undefined;
  return (
    <>
      <Button
        aria-pressed={paging}
        disabled={!known.current}
        onClick={() => show(paging ? null : 0)}
      >
        Batch by batch
      </Button>
      {paging && (
        <>
          <Button
            icon="left"
            label="Previous batch"
            disabled={batch === 0}
            onClick={() => show(batch - 1)}
          />
          <span role="status">
            {count(batch + 1)} of {count(known.current)}
          </span>
          <Button
            icon="right"
            label="Next batch"
            disabled={batch + 1 >= known.current}
            onClick={() => show(batch + 1)}
          />
        </>
      )}
    </>
  );
}
