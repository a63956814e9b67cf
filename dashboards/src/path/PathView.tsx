import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Report, TappedPath } from "../api/types";
import { pathAddress, pathParams } from "../lib/address";
import { isActive } from "../lib/format";
import { navigate, useQuery } from "../lib/router";
import { Button } from "../ui/Button";
import { Select } from "../ui/Select";
import { Tabs } from "../ui/Tabs";
import { ColumnsCard } from "./ColumnsCard";
import { findPath, PathSelect } from "./PathSelect";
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

export function PathView({ run, path }: { run: Report; path: TappedPath }): JSX.Element {
  const query = useQuery();
  const id = run.execution_id;
  const active = isActive(run.status);
  const [adding, setAdding] = useState(false);
  const viewer = useViewer(id, path);
  const showTap = (tap: string | number): void =>
    query.set({ ...pathParams(path), tap, row: null, batch: null });

  const tap = viewer.attached
    ? String(viewer.state?.data_tap_id)
    : query.text("tap") || defaultTap(path);
  const source = tap ? sourceOf(id, path, tap, active) : undefined;
  const part = query.text("show");
  const named = pathParams(path);

  function body(): JSX.Element {
    if (part === "columns") return <ColumnsCard path={path} source={source} />;
    if (part === "taps") return <TapsCard taps={path.taps} />;
    if (!source) return <Untapped active={active} onAdd={() => setAdding(true)} />;
    return <Viewers key={tap} source={source} hold={viewer.state?.hold} />;
  }

  return (
    <>
      <div class="toolbar bare">
        <PathSelect
          label="Path"
          paths={run.paths}
          value={findPath(run.paths, named.path, named.task)}
          onChange={(other) => navigate(pathAddress(id, other, { show: part }))}
        />
        {tap && !viewer.attached && (
          <Select label="Rows of" value={tap} choices={tapChoices(path)} onChange={showTap} />
        )}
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
        <Button icon="tap" onClick={() => setAdding(true)}>
          {active ? "Add a tap" : "Tap the next run"}
        </Button>
      </div>
      {active && <ViewerBar viewer={viewer} />}
      {body()}
      {adding && (
        <TapDialog run={run} path={path} onAdded={showTap} onClose={() => setAdding(false)} />
      )}
    </>
  );
}
