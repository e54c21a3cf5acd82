// Short runs that the tests share, made by the prof-run and prof-report on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROGRAMS = fileURLToPath(new URL("../programs/", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "rankprof-page."));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Calls `make` when first asked, and gives its result from then on. */
export function once(make) {
  let made;
  return () => (made ??= make());
}

/** The number of the one line of a test program that holds the marker. */
export function lineOf(source, marker) {
  const lines = readFileSync(join(PROGRAMS, source), "utf8").split("\n");
  assert.equal(lines.filter((line) => line.includes(marker)).length, 1, marker);
  return 1 + lines.findIndex((line) => line.includes(marker));
}

/** A folder to build, run and report in. */
export class Bench {
  folder = mkdtempSync(join(scratch, "run."));
  #pages = new Map();

  /** Runs to the end, and returns what was printed. `env` adds. */
  run([program, ...words], env = {}) {
    return execFileSync(program, words.map(String), {
      cwd: this.folder,
      // Reading the C library's debug files would take most of each report's time.
      env: { ...process.env, RANKPROF_DEBUG_DIRS: this.folder, ...env },
      encoding: "utf8",
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 120_000,
      maxBuffer: 1 << 28,
    });
  }

  /** Compiles a file of test/programs with -O2 -g, then the flags. Returns the output's path. */
  build(source, flags = [], compiler = "gcc") {
    const output = join(this.folder, source.replace(/\.\w+$/, ""));
    this.run([compiler, "-O2", "-g", join(PROGRAMS, source), ...flags, "-o", output]);
    return output;
  }

  /** A JSON view. */
  report(...options) {
    return JSON.parse(this.run(["prof-report", "--format", "json", ...options]));
  }

  /** The path of the page that these options give. */
  html(...options) {
    const key = options.join(" ");
    if (!this.#pages.has(key)) {
      const path = join(this.folder, `page-${this.#pages.size}.html`);
      this.run(["prof-report", "--html", path, ...options]);
      this.#pages.set(key, path);
    }
    return this.#pages.get(key);
  }
}

/** page_phases.c, on 2 ranks of 2 threads. */
export const phases = once(() => {
  const bench = new Bench();
  const program = bench.build("page_phases.c", ["-fopenmp"], "mpicc.mpich");
  bench.run(["mpiexec.mpich", "-n", 2, "prof-run", "-F", 1000, program],
    { OMP_NUM_THREADS: "2", OMP_WAIT_POLICY: "passive" });
  return bench;
});

export const MARKUP = "</script><img src=x onerror=alert('a')> <!-- é";

/** page_files.c on 2 ranks, with markup in its files' paths and in a region's name. */
export const files = once(() => {
  const bench = new Bench();
  const program = bench.build("page_files.c", [`-I${PROGRAMS}/../../include`], "mpicc.mpich");
  mkdirSync(join(bench.folder, "<"));
  bench.run(["mpiexec.mpich", "-n", 2, "prof-run", "-F", 1000, "--io", "--heap", program,
    MARKUP, MARKUP]);
  return bench;
});

/** One process without MPI, whose cycles and instructions are really page faults. */
export const counted = once(() => {
  const bench = new Bench();
  const pmu = bench.build("fake_pmu.c", ["-shared", "-fPIC", "-ldl"]);
  const program = bench.build("faults.c", ["-pthread"]);
  bench.run(["prof-run", "-F", 1000, "-e", "ipc,page-faults", program, "alternate", 200],
    { LD_PRELOAD: pmu });
  return bench;
});
