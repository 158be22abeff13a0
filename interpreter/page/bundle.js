// Bundling, with the licence of every package that went in. Run alone, it renews the workbench's libraries.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

export const HERE = import.meta.dirname;
export const STATIC = join(HERE, "../rulecast/apps/web/static");

export function licenceOf(name) {
  const folder = join(HERE, "node_modules", name);
  const { version, license } = JSON.parse(readFileSync(join(folder, "package.json")));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`==== ${name} ${version} (${license}) ====`, ...texts].join("\n\n") + "\n";
}

export async function bundle(entry, options = {}) {
  const common = { absWorkingDir: HERE, bundle: true, minify: true, format: "esm", legalComments: "none" };
  const { outputFiles, metafile } = await build({ entryPoints: [entry], write: false, metafile: true, ...common, ...options });
  const used = Object.entries(Object.values(metafile.outputs)[0].inputs).filter(([, input]) => input.bytesInOutput);
  const names = used.map(([path]) => path.match(/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1]).filter(Boolean);
  return { code: outputFiles[0].text, packages: [...new Set(names)].sort() };
}

if (process.argv[1] === import.meta.filename) {
  const { code, packages } = await bundle("libraries.js");
  const folder = process.argv[2] ?? STATIC;
  writeFileSync(join(folder, "libraries.js"), `// Made by \`make libraries\`. The licences are in libraries.txt.\n${code}`);
  writeFileSync(join(folder, "libraries.txt"), packages.map(licenceOf).join("\n"));
}
