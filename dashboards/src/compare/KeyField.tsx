import type { JSX } from "preact";
import { useQuery } from "../lib/router";
import { Field } from "../ui/Field";

export function KeyField({ example = "Id" }: { example?: string }): JSX.Element {
  const query = useQuery();
  return (
    <Field
      label="Key columns"
      option="key"
      icon="columns"
      placeholder={`Key columns, such as ${example}`}
      value={query.text("key")}
      onSubmit={(key) => query.set({ key, row: null, offset: null })}
    />
  );
}
