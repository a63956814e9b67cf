import type { JSX } from "preact";
import { useStore } from "../lib/store";
import { toast } from "../lib/toast";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Notes } from "../ui/Notes";
import { Prose } from "../ui/Prose";

export function Toast(): JSX.Element {
  const shown = useStore(toast);
  return (
    <div aria-live="polite">
      {shown && (
        <div class={`toast ${shown.failed ? "bad" : "good"}`}>
          <Icon name={shown.failed ? "cross" : "check"} />
          <div>
            <Prose text={shown.text} />
            <Notes notes={shown.notes} />
          </div>
          {shown.offer && <Button onClick={shown.offer.run}>{shown.offer.text}</Button>}
          <Button icon="close" label="Dismiss" onClick={() => toast.set(null)} />
        </div>
      )}
    </div>
  );
}
