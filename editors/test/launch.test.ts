import assert from "node:assert/strict";
import { test } from "node:test";

import manifest from "../package.json";
import { launchFor, type Setting, type Surroundings } from "../src/launch";

const unset: Setting = { own: undefined, effective: undefined };
const plain: Surroundings = { program: unset, plugins: unset, isTrusted: true, folder: "/project", home: "/home/me" };

function byUser(value: unknown): Setting {
  return { own: value, effective: value };
}

function byFolder(value: unknown): Setting {
  return { own: undefined, effective: value };
}

void test("without settings, graft is found on the PATH", () => {
  assert.deepEqual(launchFor(plain), { command: "graft", args: ["lsp"], cwd: "/project" });
});

void test("a trusted folder chooses the program and the plugins", () => {
  const plugins = byFolder(["hooks.so", "${workspaceFolder}/a b.so", "~/mine.so"]);
  assert.deepEqual(launchFor({ ...plain, program: byFolder("build/bin/graft"), plugins }), {
    command: "/project/build/bin/graft",
    args: ["lsp", "--plugin", "/project/hooks.so", "--plugin", "/project/a b.so", "--plugin", "/home/me/mine.so"],
    cwd: "/project",
  });
});

void test("a folder that is not trusted chooses neither, and nothing runs in it", () => {
  const plugins = { own: ["/opt/mine.so"], effective: ["/project/theirs.so"] };
  assert.deepEqual(launchFor({ ...plain, isTrusted: false, program: byFolder("/project/theirs"), plugins }), {
    command: "graft",
    args: ["lsp", "--plugin", "/opt/mine.so"],
    cwd: "/",
  });
  assert.deepEqual(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations, ["graft.path", "graft.plugins"]);
});

void test("the user's own relative paths do not lead into such a folder", () => {
  const untrusted = { ...plain, isTrusted: false };
  assert.throws(() => launchFor({ ...untrusted, program: byUser("./graft") }), /graft\.path .* not trusted/);
  assert.throws(() => launchFor({ ...untrusted, plugins: byUser(["hooks.so"]) }), /graft\.plugins .* not trusted/);
});

void test("a bad setting is named", () => {
  assert.throws(() => launchFor({ ...plain, program: byUser(7) }), /graft\.path must/);
  assert.throws(() => launchFor({ ...plain, plugins: byUser("hooks.so") }), /graft\.plugins must/);
  assert.throws(() => launchFor({ ...plain, folder: undefined, program: byUser("bin/graft") }), /no folder is open/);
});
