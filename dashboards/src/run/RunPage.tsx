import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Report } from "../api/types";
import { useApi } from "../api/useApi";
import { CompareTab } from "../compare/CompareTab";
import { SideBySideTab } from "../compare/SideBySideTab";
import { TraceTab } from "../compare/TraceTab";
import { runAddress } from "../lib/address";
import { sentence } from "../lib/format";
import { navigate, useTitle } from "../lib/router";
import { LogTab } from "../log/LogTab";
import { PathTab } from "../path/PathTab";
import { NoSuchPage } from "../shell/NoSuchPage";
import { Loaded } from "../ui/Loaded";
import { Tabs } from "../ui/Tabs";
import { FlowTab } from "./FlowTab";
import { ParametersTab } from "./ParametersTab";
import { RunHeader } from "./RunHeader";
import { TimelineTab } from "./TimelineTab";
import { WhyTab } from "./WhyTab";

const TABS: [name: string, text: string, View: (props: { run: Report }) => JSX.Element][] = [
  ["why", "Why", WhyTab],
  ["flow", "Flow", FlowTab],
  ["path", "Rows", PathTab],
  ["timeline", "Timeline", TimelineTab],
  ["log", "Log", LogTab],
  ["parameters", "Parameters", ParametersTab],
  ["side-by-side", "Side by side", SideBySideTab],
  ["compare", "Compare", CompareTab],
  ["trace", "Trace", TraceTab],
];

function hasWhy(run: Report): boolean {
  const looksWrong = run.failed_tasks > 0 || run.unusual.length > 0 || run.mark !== null;
  return run.trouble !== null || looksWrong || ["running", "canceled"].includes(run.status);
}

/** `name` is an id, a UUID, `last` or a package's name, as it stands in the address. */
export function RunPage({ name, tab }: { name: string; tab?: string }): JSX.Element {
  const answer = useApi<Report>(`/runs/${name}`, { refresh: "clock" });
  const run = answer.data;
  useTitle(run ? `${sentence(run.status)}: ${run.package_name} #${run.execution_id}` : "Run");

  // The address is made exact, so that the view stays put when the run fails or another begins.
  const current = tab ?? (run?.trouble ? "why" : "flow");
  const exact = run && runAddress(run.execution_id, current);
  useEffect(() => {
    if (exact) navigate(exact + location.search, true);
  }, [exact]);

  const View = TABS.find(([each]) => each === current)?.[2] ?? NoSuchPage;
  return (
    <Loaded answer={answer}>
      {(run) => (
        <>
          <div class="run-top">
            <RunHeader run={run} />
            <Tabs
              label="Views of the run"
              tabs={TABS.filter(([each]) => each !== "why" || hasWhy(run)).map(([each, text]) => ({
                text,
                href: runAddress(run.execution_id, each),
                current: each === current,
              }))}
            />
          </div>
          <div class="page">
            <View run={run} />
          </div>
        </>
      )}
    </Loaded>
  );
}
