import type { JSX } from "preact";
import { pageAddress } from "../lib/address";
import { useStore } from "../lib/store";
import { theme, toggleTheme } from "../lib/theme";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Tabs } from "../ui/Tabs";
import { SECTIONS } from "./sections";
import { Shortcuts } from "./Shortcuts";

export function TopBar({ section }: { section: string }): JSX.Element {
  const dark = useStore(theme) === "dark";
  return (
    <header class="top-bar">
      <a class="brand" href={pageAddress("/")}>
        <Icon name="tap" />
        Tapline
      </a>
      <Tabs
        label="Sections"
        look="segments"
        tabs={SECTIONS.map((each) => ({ ...each, current: each.name === section }))}
      />
      <span class="spacer" />
      <Shortcuts />
      <Button
        icon={dark ? "sun" : "moon"}
        label={dark ? "Use the light theme" : "Use the dark theme"}
        onClick={toggleTheme}
      />
    </header>
  );
}
