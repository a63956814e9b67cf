import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { download } from "../api/download";
import type { SqlResult } from "../api/types";
import { useApi } from "../api/useApi";
import { ReadingsField } from "../compare/ReadingsField";
import { address } from "../lib/address";
import { names } from "../lib/forms";
import { useQuery, useTitle } from "../lib/router";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { SqlExamples } from "./SqlExamples";
import { SqlRows } from "./SqlRows";
import { useDraft } from "./useDraft";

export function SqlPage(): JSX.Element {
  useTitle("SQL");
  const query = useQuery();
  const q = query.text("q");
  const [draft, setDraft, forgetDraft] = useDraft(q);
  const [runs, setRuns] = useState(0);
  const as = names(query.text("as"));
  const answer = useApi<SqlResult>(q ? address("/sql", { limit: 10000, as }) : null, {
    body: q,
    subject: `${runs} ${q}`,
  });

  function run(): void {
    forgetDraft();
    query.set({ q: draft.trim(), row: null });
    setRuns(runs + 1);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  }

  return (
    <div class="page">
      <h1>SQL</h1>
      <section class="card" aria-label="Console">
        <textarea
          class="editor"
          aria-label="Query"
          placeholder="SELECT * FROM catalog.executions ORDER BY execution_id DESC"
          rows={5}
          spellcheck={false}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <footer class="toolbar">
          <Button icon="play" primary disabled={!draft.trim()} onClick={run}>
            Run
          </Button>
          <span>
            <kbd>Ctrl</kbd>
            <kbd>Enter</kbd>
          </span>
          <span class="spacer" />
          <ReadingsField />
          <Button
            icon="download"
            disabled={!draft.trim()}
            onClick={() => download("/sql.csv", { q: draft.trim(), as })}
          >
            Download CSV
          </Button>
        </footer>
      </section>
      {q ? (
        <section class="card fill" aria-label="Result">
          <Loaded answer={answer}>{(result) => <SqlRows result={result} />}</Loaded>
        </section>
      ) : (
        <SqlExamples />
      )}
    </div>
  );
}
