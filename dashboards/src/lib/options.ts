// The server's messages are those of the command line, and their advice names its options.

/** Quoted text comes first, so that an option in a command or in a user's value is passed over. */
const OPTION = /`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|(?<=^|[ (])--([a-z][a-z-]*)/g;

/** What to call an option, if the page has it. One that the user typed is their own text. */
function nameOf(option: string): string | undefined {
  if (location.search.includes(`--${option}`)) return `--${option}`;
  const label = document.querySelector(`[data-option="${option}"]`)?.getAttribute("aria-label");
  return label ? `“${label}”` : undefined;
}

function reword(clause: string, index: number): string {
  const lacking = [...clause.matchAll(OPTION)].find(([, option]) => option && !nameOf(option));
  if (lacking && index > 0) return "";
  // The first clause says what happened, so only the part with the option is left out.
  const before = lacking && /^(.*)[,:] /.exec(clause.slice(0, lacking.index))?.[1];
  return (before ?? clause).replace(OPTION, (quoted, option?: string) =>
    option ? (nameOf(option) ?? option) : quoted,
  );
}

/** An option becomes the name of the page's field for it. Advice that needs any other is left out. */
export function withoutOptions(message: string): string {
  return message.replace(/^.*/, (line) => line.split("; ").map(reword).filter(Boolean).join("; "));
}
