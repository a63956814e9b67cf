import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { withFields } from "../lib/forms";
import { messageOf } from "../lib/toast";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Notes } from "./Notes";

export type FormField = [name: string, label: string, example: string, value?: string | null];

interface Props {
  title: string;
  about: string;
  fields: FormField[];
  action: string;
  onSubmit: (fields: Record<string, string>) => Promise<unknown>;
  onClose: () => void;
}

/** It closes once the server has accepted the form, and otherwise shows why it did not. */
export function FormDialog({
  title,
  about,
  fields,
  action,
  onSubmit,
  onClose,
}: Props): JSX.Element {
  const [refusal, setRefusal] = useState("");
  // A second click can come before the page is drawn again, so this is no state.
  const sent = useRef(false);
  function submit(given: Record<string, string>): void {
    if (sent.current) return;
    sent.current = true;
    onSubmit(given).then(onClose, (error: unknown) => {
      sent.current = false;
      setRefusal(messageOf(error));
    });
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="form" onSubmit={withFields(submit)}>
        <p>{about}</p>
        {fields.map(([name, label, example, value], i) => (
          <label>
            {label}
            <input
              name={name}
              placeholder={example}
              defaultValue={value ?? ""}
              autocomplete="off"
              autofocus={i === 0}
            />
          </label>
        ))}
        <div role="alert">
          {refusal && <Notes notes={[{ level: "error", message: refusal }]} />}
        </div>
        <Button type="submit" primary>
          {action}
        </Button>
      </form>
    </Dialog>
  );
}
