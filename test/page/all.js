// Runs all test files in one process, so that they share a browser and their recordings.
// One of them runs alone as `node test/page/NAME.test.js`.

import { readdirSync } from "node:fs";

const files = readdirSync(new URL(".", import.meta.url)).filter((n) => n.endsWith(".test.js"));
// As one module, so that no test runs, and the run cannot end, before all files are loaded.
const imports = files.sort().map((name) => `import "${new URL(name, import.meta.url)}";`);
await import(`data:text/javascript,${encodeURIComponent(imports.join("\n"))}`);
