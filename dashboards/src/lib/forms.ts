/** A submit handler that is given the form's fields by name. */
export function withFields(
  use: (fields: Record<string, string>) => void,
): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    use(Object.fromEntries(fields) as Record<string, string>);
  };
}

/** The names in `A, B`. */
export function names(text = ""): string[] {
  return text
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
}
