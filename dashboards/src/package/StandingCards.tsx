import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { post, request } from "../api/client";
import { readOnly } from "../api/connection";
import type { Expectation, Standing, StandingTap } from "../api/packages";
import { useApi } from "../api/useApi";
import { address } from "../lib/address";
import { counted } from "../lib/format";
import { names } from "../lib/forms";
import { useStore } from "../lib/store";
import { announce, attempt } from "../lib/toast";
import { whatItKeeps } from "../path/source";
import { TAP_FIELDS } from "../path/TapDialog";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Facts } from "../ui/Facts";
import { FormDialog, type FormField } from "../ui/FormDialog";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";

/** Exactly, and as it is typed: `1h30m`. */
function period(seconds?: number | null): string | null {
  if (typeof seconds !== "number") return null;
  const parts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  return parts.map((n, i) => (n >= 1 ? Math.floor(n) + "dhms".charAt(i) : "")).join("") || "0s";
}

function expectationFields(now?: Expectation): FormField[] {
  return [
    ["every", "Runs every", "15m, 1h or 7d", period(now?.every_seconds)],
    ["schedule", "On the schedule", "15 2 * * *", now?.schedule],
    ["zone", "In the zone", "The browser's", now?.zone],
    [
      "grace",
      "May start late by",
      "10m",
      now?.within_seconds && !now.every_seconds && !now.schedule
        ? null
        : period(now?.grace_seconds),
    ],
    ["within", "Takes at most", "40m", period(now?.within_seconds)],
  ];
}

interface Props {
  name: string;
  /** Any run of the package. Without one, its paths are unknown and no tap is offered. */
  run?: number;
  suggestion?: string | null;
}

function Expected({ name, suggestion, now }: Props & { now?: Expectation }): JSX.Element {
  const [editing, setEditing] = useState(false);
  const fields = expectationFields(now);
  const remove = (): void => attempt(() => post("/expect", { package: name, remove: true }));
  const tools = !useStore(readOnly) && (
    <>
      {now && <Button onClick={remove}>Remove</Button>}
      <Button onClick={() => setEditing(true)}>{now ? "Change" : "Set"}</Button>
    </>
  );
  const save = (given: Record<string, string>): Promise<unknown> => {
    const zone = given.zone || (given.schedule && Intl.DateTimeFormat().resolvedOptions().timeZone);
    return post("/expect", { package: name, ...given, zone });
  };
  const hint = suggestion ? ` It runs like clockwork: \`${suggestion}\`.` : "";
  return (
    <Card title="What is expected" tools={tools}>
      {now ? (
        <Facts look="down" facts={fields.map(([, label, , value]) => [label, value])} />
      ) : (
        <Notes notes={[`Nothing is expected, so a run that never starts goes unnoticed.${hint}`]} />
      )}
      {editing && (
        <FormDialog
          title={`What is expected of ${name}`}
          about="Give a period or a crontab's schedule, the longest that a run may take, or both."
          fields={fields}
          action="Save"
          onSubmit={save}
          onClose={() => setEditing(false)}
        />
      )}
    </Card>
  );
}

function purposeOf({ alert, keep }: StandingTap): string {
  if (!keep) return alert ? "Checks the next run" : "Taps the next run";
  return alert ? "Checks every run" : `Keeps ${counted(keep, "run")}`;
}

const TAP_COLUMNS: TableColumn<StandingTap>[] = [
  { heading: "Path", cell: (tap) => <span class="name">{tap.dataflow_path_id_string}</span> },
  { heading: "Rows", look: "wide", cell: (tap) => `${purposeOf(tap)}: ${whatItKeeps(tap)}` },
];

const REMOVAL: TableColumn<StandingTap> = {
  heading: "",
  cell: ({ data_tap_id: id }) => (
    <Button onClick={() => attempt(() => request(`/taps/${id}`, { method: "DELETE" }))}>
      Remove
    </Button>
  ),
};

const FIELDS: FormField[] = [
  ["path", "Path", "Its name, or * for every path"],
  ...TAP_FIELDS,
  ["keep", "Runs to keep", "7"],
];

function Taps({ run, taps }: { run?: number; taps: StandingTap[] }): JSX.Element {
  const [adding, setAdding] = useState<"standing tap" | "check">();
  const mayChange = !useStore(readOnly);
  const alert = adding === "check";
  async function add(fields: Record<string, string>): Promise<void> {
    const columns = { column: names(fields.column), mask: names(fields.mask) };
    const params = { ...fields, ...columns, always: true, alert };
    const { notes } = await post<{ notes: string[] }>(`/runs/${run}/taps`, params);
    announce(`The ${adding} applies from the next run on.`, false, notes);
  }
  const tools = mayChange && run && (
    <>
      <Button onClick={() => setAdding("standing tap")}>Add a tap</Button>
      <Button onClick={() => setAdding("check")}>Add a check</Button>
    </>
  );
  const about = alert
    ? "A run is unusual if any row on the path meets the condition."
    : "Every run keeps these rows. Those of the newest runs stay, and of runs in trouble.";
  return (
    <Card title="Standing taps and checks" tools={tools}>
      {taps.length ? (
        <Table
          rows={taps}
          rowKey={(tap) => tap.data_tap_id}
          columns={mayChange ? [...TAP_COLUMNS, REMOVAL] : TAP_COLUMNS}
        />
      ) : (
        <Notes notes={["There are none. Every path is still counted and profiled."]} />
      )}
      {adding && (
        <FormDialog
          title={`A new ${adding}`}
          about={about}
          fields={FIELDS.filter(([field]) => !alert || field !== "sample")}
          action={`Add the ${adding}`}
          onSubmit={add}
          onClose={() => setAdding(undefined)}
        />
      )}
    </Card>
  );
}

/** What holds for every run of a package. */
export function StandingCards(props: Props): JSX.Element {
  const url = address("/standing", { package: props.name });
  return (
    <Loaded answer={useApi<Standing>(url, { refresh: "changes" })}>
      {({ expectations, taps }) => (
        <div class="side-by-side">
          <Expected {...props} now={expectations[0]} />
          <Taps run={props.run} taps={taps} />
        </div>
      )}
    </Loaded>
  );
}
