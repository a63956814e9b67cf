import { pageAddress } from "../lib/address";

/** `key` is what follows G to go there. */
export const SECTIONS = [
  { name: "runs", text: "Runs", href: pageAddress("/"), key: "r" },
  { name: "packages", text: "Packages", href: pageAddress("/packages"), key: "p" },
  { name: "search", text: "Search", href: pageAddress("/search"), key: "s" },
  { name: "sql", text: "SQL", href: pageAddress("/sql"), key: "q" },
];
