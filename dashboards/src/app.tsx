import { render } from "preact";
import { adoptToken } from "./api/client";
import { watchChanges } from "./api/connection";
import { startRouter } from "./lib/router";
import { startTheme } from "./lib/theme";
import { Shell } from "./shell/Shell";
import "./styles/index.css";

adoptToken();
startTheme();
startRouter();
void watchChanges();
render(<Shell />, document.body);
