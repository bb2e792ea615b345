// Bundles web/ into hashee/static/. With --test, bundles the unit tests and runs them instead.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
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
const LIBRARIES = { "libsodium-wrappers": "sodium.js", "highlight.js/lib/common": "highlight.js" };

function filesIn(folder, suffix = "") {
  return fs
    .readdirSync(folder, { recursive: true })
    .map((name) => path.join(folder, name))
    .filter((file) => file.endsWith(suffix) && fs.statSync(file).isFile())
    .sort();
}

// A page is one file beside its libraries, since each file costs a browser more than a few more bytes do.
async function bundle() {
  const outputs = [];
  const names = {};
  const emit = (name, contents) => {
    const hash = createHash("sha256").update(contents).digest("hex").slice(0, 12);
    names[name] = name.replace(/\.\w+$/, `-${hash}$&`);
    outputs.push({ path: path.join(outdir, names[name]), contents });
  };
  const compile = async (name, options) => {
    const built = await build({ ...common, minify: true, target: browsers, write: false, ...options });
    emit(name, built.outputFiles[0].contents);
  };
  const librariesApart = {
    name: "libraries-apart",
    setup: ({ onResolve }) =>
      onResolve({ filter: /^\w/ }, ({ path: module }) =>
        module in LIBRARIES ? { path: `../${names[LIBRARIES[module]]}`, external: true } : undefined,
      ),
  };

  emit("icon.svg", fs.readFileSync(path.join(web, "icon.svg")));
  const imports = filesIn(path.join(web, "styles"), ".css").map((file) => `@import ${JSON.stringify(file)};`);
  await compile("hashee.css", { stdin: { contents: imports.join("\n"), loader: "css", resolveDir: web } });
  for (const [module, name] of Object.entries(LIBRARIES)) {
    await compile(name, { stdin: { contents: `export { default } from "${module}";`, resolveDir: web } });
  }
  const plugins = [librariesApart];
  await compile("pages/worker.js", { entryPoints: [path.join(web, "records", "worker.ts")], plugins });
  const define = { WORKER_PATH: JSON.stringify(`../${names["pages/worker.js"]}`) };
  for (const page of filesIn(path.join(web, "pages"), ".ts")) {
    await compile(`pages/${path.basename(page, ".ts")}.js`, { entryPoints: [page], plugins, define });
  }
  publish([
    ...outputs,
    { path: path.join(outdir, "manifest.json"), contents: Buffer.from(JSON.stringify(names)) },
  ]);
}

// Unchanged files are left alone, so that a running server goes on serving them.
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
