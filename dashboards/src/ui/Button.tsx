import type { ButtonHTMLAttributes, JSX } from "preact";
import { Icon, type IconName } from "./Icon";

interface Props extends ButtonHTMLAttributes {
  icon?: IconName;
  primary?: boolean;
  /** The name of a button that has only an icon. */
  label?: string;
}

export function Button({ icon, primary, label, children, ...rest }: Props): JSX.Element {
  const look = primary ? "primary" : label ? "bare" : "";
  return (
    <button type="button" class={`button ${look}`} aria-label={label} title={label} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
