import type { JSX } from "preact";

export type Choice = string | readonly [value: string, text: string];

interface Props {
  label: string;
  value: string;
  choices: readonly Choice[];
  onChange: (value: string) => void;
}

export function Select({ label, value, choices, onChange }: Props): JSX.Element {
  const pairs = choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));
  // An address can name what the list does not offer.
  if (!pairs.some(([known]) => known === value)) pairs.push([value, value]);
  return (
    <label class="select">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(e) => onChange(e.currentTarget.value)}>
        {pairs.map(([choice, text]) => (
          <option value={choice}>{text}</option>
        ))}
      </select>
    </label>
  );
}
