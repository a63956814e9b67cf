import { pageAddress } from "../lib/address";

/** `key` is what follows G to go there. */
export const SECTIONS = [
  { name: "packages", text: "Health", href: pageAddress("/"), key: "h" },
  { name: "runs", text: "Runs", href: pageAddress("/runs"), key: "r" },
  { name: "search", text: "Search", href: pageAddress("/search"), key: "s" },
  { name: "sql", text: "SQL", href: pageAddress("/sql"), key: "q" },
];
