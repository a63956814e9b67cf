import { render } from "preact";
import "./styles/base.css";

render(<h1>Tapline</h1>, document.body);
