// Builds the single page. `make page` has put the pinned Python packages in build/page/packages.
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { loadPyodide } from "pyodide";
import { bundle, HERE, licenceOf, STATIC } from "./bundle.js";

const ROOT = join(HERE, "../.."), BUILD = join(ROOT, "build/page"), SITE = join(BUILD, "site");
const OUT = join(ROOT, "dist/rulecast.html");
const text = (...path) => readFileSync(join(...path), "utf8");

async function pythonParts() {
  rmSync(SITE, { recursive: true, force: true });
  cpSync(join(BUILD, "packages"), SITE, { recursive: true });
  const own = { rulecast: "interpreter/rulecast", "rulecast/rulesets": "rulesets", "rulecast/schemas": "schemas" };
  for (const [to, from] of Object.entries(own)) cpSync(join(ROOT, from), join(SITE, to), { recursive: true });
  const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } }); // columns in tracebacks take much room
  pyodide.mountNodeFS("/build", BUILD);
  pyodide.runPython(text(HERE, "pack.py"));
  return ["stdlib", "packages", "numpy", "openpyxl"].map((name) => [name, readFileSync(join(BUILD, `${name}.zip`))]);
}

function pythonLicences() {
  return readdirSync(SITE).filter((name) => name.endsWith(".dist-info")).map((name) => {
    const files = readdirSync(join(SITE, name), { recursive: true, withFileTypes: true });
    const texts = files.filter((file) => file.isFile() && /licen[cs]e|copying/i.test(join(file.parentPath, file.name).slice(SITE.length)));
    if (!texts.length) throw new Error(`${name} has no licence to carry`);
    return [`==== ${name.replace(".dist-info", "")} ====`, ...texts.map((file) => text(file.parentPath, file.name).trim())].join("\n\n") + "\n";
  });
}

const fromNpm = { name: "libraries", setup: (build) => build.onResolve({ filter: /\/libraries\.js$/ }, () => ({ path: join(HERE, "libraries.js") })) };
const main = await bundle("page.js", { plugins: [fromNpm] });
const worker = await bundle("worker.js", {
  // A file on a disk may start only a classic worker. Pyodide knows one by this function, and would refuse it for fear
  // of imports, but here all is bundled.
  format: "iife",
  banner: { js: "globalThis.importScripts = undefined;" },
  loader: { ".py": "text" },
  external: ["node:*", "ws"],
  define: { "import.meta.url": '"file:///"' },
});
const parts = [["wasm", readFileSync(join(HERE, "node_modules/pyodide/pyodide.asm.wasm"))], ...(await pythonParts())];
const licences = [
  `==== Rulecast ====\n\n${text(ROOT, "LICENSE")}`,
  ...[...new Set([...main.packages, ...worker.packages])].map(licenceOf),
  text(HERE, "runtime-licences.txt"),
  ...pythonLicences(),
];

const inScript = (code) => code.replaceAll("<!--", "\\x3c!--").replace(/<\/script/gi, "<\\/script");
const script = inScript(main.code);
const policy = [
  "default-src 'none'",
  `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}' 'wasm-unsafe-eval'`,
  "worker-src blob:; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'",
];
const fillings = {
  head: `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<style>${text(STATIC, "../../../render/templates/base.css")}${text(STATIC, "workbench.css")}${text(STATIC, "table.css")}${text(HERE, "page.css")}</style>`,
  menu: text(HERE, "menu.html"),
  welcome: text(HERE, "welcome.html"),
  scripts: [
    '<script type="application/json" id="shared">{"id": "own", "files": {}, "address": "?_rules=fallout"}</script>',
    `<script type="application/json" id="licence-texts">${JSON.stringify(licences.join("\n")).replaceAll("<", "\\u003c")}</script>`,
    `<script type="text/plain" id="worker">${inScript(worker.code)}</script>`,
    ...parts.map(([name, data]) => `<script type="text/plain" data-part="${name}">${gzipSync(data, { level: 9 }).toString("base64")}</script>`),
    `<script type="module">${script}</script>`,
  ].join("\n"),
};
const page = text(STATIC, "index.html").replace(/<!-- (\w+) -->.*?<!-- end -->/gs, (_, name) => fillings[name]);
mkdirSync(dirname(OUT), { recursive: true });
writeFileSync(OUT, page);
console.log(`Wrote dist/rulecast.html (${(Buffer.byteLength(page) / 1e6).toFixed(1)} MB)`);
