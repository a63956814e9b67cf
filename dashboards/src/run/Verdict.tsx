import type { JSX } from "preact";
import type { Run, Why } from "../api/types";
import { runAddress } from "../lib/address";
import { Icon } from "../ui/Icon";
import { lookOf } from "../ui/looks";
import { Prose } from "../ui/Prose";
import { Text } from "../ui/Text";

function wordFor(run: Run): string {
  if (run.failed_tasks > 0 || run.trouble === "error") return "failed";
  return run.unusual.length > 0 ? "unusual" : run.status;
}

export function Verdict({ run, why }: { run: Run; why: Why }): JSX.Element {
  const id = run.execution_id;
  const [tone, icon] = lookOf(wordFor(run));
  const whole = why.error?.message;
  const good = why.baseline_execution_id;
  return (
    <section class={`card verdict ${tone}`} aria-label="Why">
      <h2>
        <Icon name={icon} />
        <Prose text={why.summary} />
      </h2>
      {why.cause && (
        <>
          <h3>{why.error?.stream ? "Likely cause, from its output" : "First error"}</h3>
          <pre class="cause">
            <Text text={why.cause} multiline />
          </pre>
        </>
      )}
      {whole && whole.trim() !== why.cause?.trim() && (
        <pre tabIndex={0} aria-label="The whole message">
          <Text text={whole} multiline />
        </pre>
      )}
      {why.memory_evidence && <p>It ran out of memory: {why.memory_evidence}.</p>}
      <p class="links">
        {why.error && (
          <a href={runAddress(id, "log", { event: why.error.event_message_id })}>
            See it in the log
          </a>
        )}
        {good && (
          <a href={runAddress(id, "compare", { other: good })}>
            Compare with #{good}, the last good run
          </a>
        )}
        {why.same_cause.length > 0 && (
          <span>
            The same happened in
            {why.same_cause.map(({ execution_id: other }) => [
              " ",
              <a href={runAddress(other)}>#{other}</a>,
            ])}
          </span>
        )}
      </p>
    </section>
  );
}
