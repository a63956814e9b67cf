import type { JSX } from "preact";

export interface Tab {
  text: string;
  href: string;
  current: boolean;
}

interface Props {
  label: string;
  tabs: Tab[];
  look?: "tabs" | "segments";
}

export function Tabs({ label, tabs, look = "tabs" }: Props): JSX.Element {
  return (
    <nav class={look} aria-label={label}>
      {tabs.map(({ text, href, current }) => (
        <a key={text} href={href} aria-current={current ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}
