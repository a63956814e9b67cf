import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { withFields } from "../lib/forms";
import { Icon, type IconName } from "./Icon";

interface Props {
  label: string;
  value: string;
  icon?: IconName;
  placeholder?: string;
  /** The command line's option for the same thing, which the server's messages name. */
  option?: string;
  /** Keeps the spaces at the ends of the text. */
  verbatim?: boolean;
  onSubmit: (value: string) => void;
}

/** A box for a search or an expression. Enter applies it, and so does emptying it. */
export function Field({
  label,
  value,
  icon = "search",
  placeholder,
  option,
  verbatim,
  onSubmit,
}: Props): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = value;
  }, [value]);
  return (
    <form
      class="field"
      onSubmit={withFields(({ text = "" }) => onSubmit(verbatim ? text : text.trim()))}
    >
      <Icon name={icon} />
      <input
        ref={input}
        name="text"
        type="search"
        aria-label={label}
        data-option={option}
        placeholder={placeholder ?? label}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => event.currentTarget.value === "" && onSubmit("")}
      />
    </form>
  );
}
