import assert from "node:assert/strict";
import { spawn, spawnSync, type ChildProcessByStdio } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";

const BUILD = resolve(process.env.TAPLINE_BUILD ?? "build");
export const EXAMPLE = resolve("agent/examples/customers.yaml");

/** A program that is running, and that the test talks to. */
export class Process {
  private readonly lines: AsyncIterator<string, undefined>;
  private readonly exited: Promise<unknown>;

  constructor(private readonly child: ChildProcessByStdio<Writable, Readable, null>) {
    this.lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    this.exited = once(child, "exit");
  }

  async line(): Promise<string> {
    return (await this.lines.next()).value ?? assert.fail("the program has ended");
  }

  write(text: string): void {
    this.child.stdin.write(text);
  }

  /** Lets an actor go on from a `wait` to the next. */
  async advance(): Promise<void> {
    this.write("\n");
    await this.line();
  }

  async finish(): Promise<void> {
    this.child.stdin.end();
    await this.exited;
  }

  async stop(): Promise<void> {
    this.child.kill();
    await this.exited;
  }
}

/** The real program, with a home and a working folder of its own. */
export class Home {
  readonly folder = mkdtempSync(join(tmpdir(), "tapline-"));
  private readonly started: Process[] = [];
  private readonly options = {
    cwd: this.folder,
    env: {
      PATH: `${BUILD}:${BUILD}/tests/jobs:/usr/bin:/bin`,
      PYTHONPATH: `${BUILD}/python`,
      TAPLINE_HOME: join(this.folder, "home"),
      LANG: "C.UTF-8",
    },
  };

  /** Runs a line of shell to its end, and gives what it printed. */
  sh(line: string, status = 0): Buffer {
    const result = spawnSync("sh", ["-c", line], { ...this.options, maxBuffer: 1 << 28 });
    assert.equal(result.status, status, `${line}: ${result.stderr.toString()}`);
    return result.stdout;
  }

  write(name: string, content: string | Buffer): void {
    writeFileSync(join(this.folder, name), content);
  }

  /** Records the Python rows as the tapped path `out`. */
  tapRows(rows: string): void {
    this.write("job.py", `import tapline\ntapline.tap("out", ${rows})\n`);
    this.sh("tapline exec --name values --tap out -- python3 job.py");
  }

  start(line: string): Process {
    const child = spawn("sh", ["-c", `exec ${line}`], {
      ...this.options,
      stdio: ["pipe", "pipe", "ignore"],
    });
    const process = new Process(child);
    this.started.push(process);
    return process;
  }

  /** tests/jobs/actor.c, once it has come to its first `wait`. */
  async actor(steps: string): Promise<Process> {
    const actor = this.start(`actor ${steps}`);
    await actor.line();
    return actor;
  }

  async close(): Promise<void> {
    await Promise.all(this.started.map((process) => process.stop()));
    this.sh("tapline serve --stop");
    rmSync(this.folder, { recursive: true });
  }
}
