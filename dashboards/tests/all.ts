// One process, so that one browser serves every test.
import "./answers.test";
import "./compare.test";
import "./large.test";
import "./live.test";
import "./narrow.test";
import "./package.test";
import "./path.test";
import "./run.test";
import "./shell.test";
import "./text.test";
import "./track.test";
import "./values.test";
