import type { JSX } from "preact";
import { useQuery } from "../lib/router";
import { Field } from "../ui/Field";

/** The command line's --as, with a comma between one override and the next. */
export function ReadingsField(): JSX.Element {
  const query = useQuery();
  return (
    <Field
      label="Read columns as"
      option="as"
      placeholder="Read as, such as version=text"
      value={query.text("as")}
      onSubmit={(as) => query.set({ as, row: null, offset: null })}
    />
  );
}
