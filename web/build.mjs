// Bundles web/ into hashee/static/. With --test, bundles the unit tests and runs them instead.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const web = path.dirname(fileURLToPath(import.meta.url));
const root = path.dirname(web);
const outdir = path.join(root, "hashee", "static");
const common = { absWorkingDir: root, bundle: true, format: "esm", logLevel: "warning" };
const browsers = ["chrome120", "firefox125", "safari17"];

function filesIn(folder, suffix = "") {
  return fs
    .readdirSync(folder, { recursive: true })
    .map((name) => path.join(folder, name))
    .filter((file) => file.endsWith(suffix) && fs.statSync(file).isFile())
    .sort();
}

async function bundle() {
  const options = { ...common, outdir, minify: true, target: browsers, write: false };
  const imports = filesIn(path.join(web, "styles"), ".css").map((file) => `@import ${JSON.stringify(file)};`);
  const results = await Promise.all([
    build({
      ...options,
      entryPoints: [...filesIn(path.join(web, "pages"), ".ts"), path.join(web, "icon.svg")],
      outbase: web,
      splitting: true,
      chunkNames: "chunks/[name]-[hash]",
      loader: { ".svg": "copy" },
    }),
    build({
      ...options,
      outdir: undefined,
      outfile: path.join(outdir, "hashee.css"),
      stdin: { contents: imports.join("\n"), loader: "css", resolveDir: web },
    }),
  ]);
  publish(results.flatMap((result) => result.outputFiles));
}

// Unchanged files are left alone, so that browsers' cached copies stay valid.
function publish(outputs) {
  for (const { path: file, contents } of outputs) {
    if (fs.existsSync(`${file}.gz`) && fs.existsSync(file) && fs.readFileSync(file).equals(contents))
      continue;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, contents);
    fs.writeFileSync(`${file}.gz`, gzipSync(contents, { level: 9 }));
  }
  const wanted = new Set(outputs.flatMap(({ path: file }) => [file, `${file}.gz`]));
  for (const file of filesIn(outdir)) if (!wanted.has(file)) fs.rmSync(file, { force: true });
}

async function test() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hashee-web-"));
  try {
    await build({
      ...common,
      entryPoints: filesIn(web, ".test.ts"),
      outdir: folder,
      outExtension: { ".js": ".mjs" },
      platform: "node",
      sourcemap: "inline",
    });
    const run = ["--enable-source-maps", "--test", ...filesIn(folder, ".mjs")];
    process.exitCode = spawnSync(process.execPath, run, { stdio: "inherit" }).status ?? 1;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

try {
  await (process.argv.includes("--test") ? test() : bundle());
} catch (error) {
  if (!error.errors) throw error;
  process.exitCode = 1; // esbuild has already said what is wrong.
}
