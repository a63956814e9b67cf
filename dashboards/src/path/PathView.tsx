import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { readOnly } from "../api/connection";
import type { PathName, Report, TappedPath } from "../api/types";
import { ReadingsField } from "../compare/ReadingsField";
import { pathAddress, pathParams } from "../lib/address";
import { isActive } from "../lib/format";
import { names } from "../lib/forms";
import { navigate, useQuery } from "../lib/router";
import { useStore } from "../lib/store";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Select } from "../ui/Select";
import { Tabs } from "../ui/Tabs";
import { ColumnsCard } from "./ColumnsCard";
import { PathSelect } from "./PathSelect";
import { defaultTap, sourceOf, tapChoices } from "./source";
import { TapDialog } from "./TapDialog";
import { TapsCard } from "./TapsCard";
import { Untapped } from "./Untapped";
import { useViewer } from "./useViewer";
import { ViewerBar } from "./ViewerBar";
import { Viewers } from "./Viewers";

const PARTS = [
  ["", "Data"],
  ["columns", "Columns"],
  ["taps", "Taps"],
] as const;

interface Props {
  run: Report;
  path: TappedPath;
  /** All those of the run. */
  paths: PathName[];
}

export function PathView({ run, path, paths }: Props): JSX.Element {
  const query = useQuery();
  const id = run.execution_id;
  const active = isActive(run.status);
  const [adding, setAdding] = useState(false);
  const mayChange = !useStore(readOnly);
  const viewer = useViewer(id, path);
  const showTap = (tap: string | number): void =>
    query.set({ ...pathParams(path), tap, row: null, batch: null });

  // With its tap in the address, a viewer's rows stay on the screen when it has detached.
  useLayoutEffect(() => {
    if (viewer.tap) query.amend({ ...pathParams(path), tap: viewer.tap, row: null, batch: null });
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the user may choose another afterwards
  }, [viewer.tap]);

  const tap = viewer.attached
    ? String(viewer.tap ?? viewer.state?.data_tap_id)
    : query.text("tap") || defaultTap(path);
  // An opened path may have no count, but it always has a number of last rows.
  const opened = path.last_rows !== null;
  const source =
    tap && opened ? sourceOf(id, path, tap, active, names(query.text("as"))) : undefined;
  const part = query.text("show");

  function body(): JSX.Element {
    // The job's own profile is of every row, which says more than one of the last few.
    const chosen = path.taps.length > 0 || query.text("tap") ? source : undefined;
    if (part === "columns") return <ColumnsCard run={id} path={path} source={chosen} />;
    if (part === "taps") return <TapsCard taps={path.taps} next={path.next_taps} />;
    if (tap && !opened)
      return (
        <section class="card">
          <Empty
            icon="clock"
            title={active ? "Waiting for rows" : "The run never came to this path"}
          />
        </section>
      );
    if (!source)
      return (
        <>
          <Untapped
            path={path}
            active={active}
            onAdd={mayChange ? () => setAdding(true) : undefined}
          />
          {opened && <ColumnsCard run={id} path={path} />}
        </>
      );
    return <Viewers key={tap} source={source} hold={viewer.state?.hold} />;
  }

  return (
    <>
      <div class="toolbar bare">
        <PathSelect
          label="Path"
          paths={paths}
          value={path}
          onChange={(other) => navigate(pathAddress(id, other, { show: part }))}
        />
        {tap && !viewer.attached && (
          <Select label="Rows of" value={tap} choices={tapChoices(path)} onChange={showTap} />
        )}
        {source && <ReadingsField />}
        <span class="spacer" />
        <Tabs
          label="Views of the path"
          look="segments"
          tabs={PARTS.map(([show, text]) => ({
            text,
            href: query.href({ show }),
            current: show === part,
          }))}
        />
        {mayChange && (
          <Button icon="tap" onClick={() => setAdding(true)}>
            {active ? "Add a tap" : "Tap the next run"}
          </Button>
        )}
      </div>
      {active && mayChange && <ViewerBar viewer={viewer} />}
      {body()}
      {adding && (
        <TapDialog run={run} path={path} onAdded={showTap} onClose={() => setAdding(false)} />
      )}
    </>
  );
}
