import type { JSX } from "preact";
import { pageAddress } from "../lib/address";
import { Card } from "../ui/Card";
import { Notes } from "../ui/Notes";
import { Table } from "../ui/Table";

const TABLES =
  "Runs are in SSIS's views, such as `catalog.executions`. A tap's rows are in `tap_17`, " +
  'and those of a path across runs in `"PACKAGE/PATH"`. Queries can only read.';

const EXAMPLES = [
  {
    question: "Which runs failed, and why?",
    q: `SELECT x.execution_id, x.package_name, m.message
FROM catalog.executions x JOIN catalog.event_messages m ON m.operation_id = x.execution_id
WHERE x.status = 4 AND m.event_name = 'OnError'
ORDER BY x.execution_id DESC LIMIT 20`,
  },
  {
    question: "Which tasks take longest?",
    q: `SELECT execution_path, count(*) AS runs, round(avg(execution_duration)) AS mean_ms
FROM catalog.executable_statistics
GROUP BY execution_path ORDER BY mean_ms DESC LIMIT 20`,
  },
  {
    question: "How many rows left each component?",
    q: `SELECT execution_id, package_name, source_component_name, sum(rows_sent) AS rows
FROM catalog.execution_data_statistics
GROUP BY 1, 2, 3 ORDER BY execution_id DESC LIMIT 100`,
  },
];

export function SqlExamples(): JSX.Element {
  return (
    <Card title="Questions to start from">
      <Table
        rows={EXAMPLES}
        columns={[
          {
            heading: "Question",
            cell: ({ question, q }) => (
              <a class="row-link" href={pageAddress("/sql", { q })}>
                {question}
              </a>
            ),
          },
          { heading: "Query", look: "wide", cell: ({ q }) => <span class="value">{q}</span> },
        ]}
      />
      <Notes notes={[TABLES]} />
    </Card>
  );
}
