import type { IconName } from "./Icon";

export type Tone = "good" | "bad" | "busy" | "note" | "quiet";
export type Look = readonly [tone: Tone, icon: IconName];

/** The words for the states of runs, tasks, components, taps and viewers, and for verdicts. */
const WORDS: [Look, string[]][] = [
  [
    ["good", "check"],
    ["succeeded", "done", "seen", "ok"],
  ],
  [["good", "plus"], ["added"]],
  [
    ["bad", "cross"],
    ["failed", "error", "dropped", "unmatched"],
  ],
  [
    ["bad", "clock"],
    ["missed", "overdue"],
  ],
  [["bad", "minus"], ["removed"]],
  [
    ["bad", "bolt"],
    ["crashed", "dead"],
  ],
  [
    ["bad", "warning"],
    ["incomplete", "stalled"],
  ],
  [
    ["busy", "spinner"],
    ["running", "live", "flowing", "moving"],
  ],
  [
    ["busy", "warning"],
    ["warning", "slow", "unusual", "marked bad"],
  ],
  [
    ["busy", "change"],
    ["changed", "multiplied", "reduced", "differs"],
  ],
  [["note", "pause"], ["held"]],
  [["note", "info"], ["info"]],
  [
    ["quiet", "clock"],
    ["created", "waiting"],
  ],
  [
    ["quiet", "barred"],
    ["canceled", "stopped"],
  ],
  [["quiet", "unknown"], ["not_captured"]],
  [
    ["quiet", "check"],
    ["same", "ended"],
  ],
];

/** Each has a shape as well as a colour. */
export function lookOf(word: string): Look {
  return WORDS.find(([, words]) => words.includes(word))?.[0] ?? ["quiet", "minus"];
}

/** One word for a run, which may be in trouble though it succeeded. */
export function outcomeOf({ status, trouble }: { status: string; trouble: string | null }): string {
  return trouble === "failed task" ? "failed" : (trouble ?? status);
}
