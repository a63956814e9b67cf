/** `key` is what follows G to go there. */
export const SECTIONS = [
  { name: "runs", text: "Runs", href: "/", key: "r" },
  { name: "packages", text: "Packages", href: "/packages", key: "p" },
  { name: "search", text: "Search", href: "/search", key: "s" },
  { name: "sql", text: "SQL", href: "/sql", key: "q" },
];
