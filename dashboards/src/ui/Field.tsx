import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { withFields } from "../lib/forms";
import { Icon, type IconName } from "./Icon";

interface Props {
  label: string;
  value: string;
  icon?: IconName;
  placeholder?: string;
  onSubmit: (value: string) => void;
}

/** A box for a search or an expression. Enter applies it, and so does emptying it. */
export function Field({
  label,
  value,
  icon = "search",
  placeholder,
  onSubmit,
}: Props): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = value;
  }, [value]);
  return (
    <form class="field" onSubmit={withFields(({ text = "" }) => onSubmit(text.trim()))}>
      <Icon name={icon} />
      <input
        ref={input}
        name="text"
        type="search"
        aria-label={label}
        placeholder={placeholder ?? label}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => event.currentTarget.value === "" && onSubmit("")}
      />
    </form>
  );
}
