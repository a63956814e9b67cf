import type { JSX } from "preact";

// Control characters, and those that take no room or turn the text round.
const UNSEEN = /([\p{Cc}\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff])/u;
const SIGNS: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function sign(character: string): string {
  const code = character.charCodeAt(0).toString(16).toUpperCase();
  return SIGNS[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`);
}

function marked(text: string, wanted: string): (string | JSX.Element)[] {
  const pattern = new RegExp(`(${wanted.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`, "iu");
  return text.split(pattern).map((part, i) => (i % 2 ? <mark>{part}</mark> : part));
}

interface Props {
  text: string;
  /** Lets line ends and tabs do their work. */
  multiline?: boolean;
  /** What was searched for. */
  highlight?: string;
}

/** Recorded text, with nothing in it left invisible. */
export function Text({ text, multiline, highlight }: Props): JSX.Element {
  const parts = text.split(UNSEEN).map((part, i) => {
    if (i % 2 === 0) return highlight ? marked(part, highlight) : part;
    return multiline && "\n\t".includes(part) ? part : <span class="sign">{sign(part)}</span>;
  });
  return <>{parts}</>;
}
