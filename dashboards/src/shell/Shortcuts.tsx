import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { navigate } from "../lib/router";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Table } from "../ui/Table";
import { SECTIONS } from "./sections";

const KEYS: [keys: string, does: string][] = [
  ...SECTIONS.map(({ key, text }): [string, string] => [`g ${key}`, `Go to ${text}`]),
  ["/", "Go to the page's search or filter"],
  ["↑ ↓ PgUp PgDn", "Move through a grid or log"],
  ["Home End", "Its first or last row"],
  ["Esc", "Close the selected row"],
  ["Ctrl Enter", "Run the SQL query"],
  ["?", "Show this list"],
];

function isTyping({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const inField = target instanceof Element && target.closest("input, textarea, select, dialog");
  return Boolean(inField) || ctrlKey || metaKey || altKey;
}

/** The keys that work on every page, and the button that lists them. */
export function Shortcuts(): JSX.Element {
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => {
    let previous = "";
    function onKeyDown(event: KeyboardEvent): void {
      if (isTyping(event)) return;
      const section = previous === "g" && SECTIONS.find(({ key }) => key === event.key);
      previous = event.key;
      if (section) navigate(section.href);
      else if (event.key === "?") setOpen(true);
      else if (event.key === "/") document.querySelector<HTMLElement>("main :read-write")?.focus();
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <>
      <Button icon="keyboard" label="Keyboard shortcuts" onClick={() => setOpen(true)} />
      {open && (
        <Dialog title="Keyboard shortcuts" onClose={() => setOpen(false)}>
          <Table
            rows={KEYS}
            columns={[
              { heading: "Keys", cell: ([keys]) => keys.split(" ").map((key) => <kbd>{key}</kbd>) },
              { heading: "Action", look: "wide", cell: ([, does]) => does },
            ]}
          />
        </Dialog>
      )}
    </>
  );
}
