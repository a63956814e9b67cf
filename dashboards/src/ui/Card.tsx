import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, tools, children }: Props): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header class="toolbar">
        <h2>{title}</h2>
        <span class="spacer" />
        {tools}
      </header>
      {children}
    </section>
  );
}
