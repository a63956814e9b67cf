import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./Button";

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close(); // which gives the focus back
  }, []);
  return (
    <dialog ref={dialog} class="card" aria-label={title} onClose={onClose}>
      <header class="toolbar">
        <h2>{title}</h2>
        <span class="spacer" />
        <Button icon="close" label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}
