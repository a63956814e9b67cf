import type { ComponentChildren, JSX } from "preact";
import { Icon, type IconName } from "./Icon";

interface Props {
  icon?: IconName;
  title: string;
  /** A command that is the next step. */
  command?: string;
  children?: ComponentChildren;
}

export function Empty({ icon = "info", title, command, children }: Props): JSX.Element {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children}
      {command && <pre>{command}</pre>}
    </div>
  );
}
