// Decides which program to start, and with which plugins. Both run code, so a folder that is not
// trusted has no say in either.
import * as path from "node:path";

/** A setting as the user's own files give it, and with the folder's settings laid over those. */
export interface Setting {
  own: unknown;
  effective: unknown;
}

export interface Surroundings {
  program: Setting;
  plugins: Setting;
  isTrusted: boolean;
  /** The first folder of the workspace, if there is one. */
  folder: string | undefined;
  home: string;
}

export interface Launch {
  command: string;
  args: string[];
  cwd: string;
}

const FOLDER_PREFIX = "${workspaceFolder}/";

function resolve(setting: string, given: string, { isTrusted, folder, home }: Surroundings): string {
  if (given.startsWith("~/")) return path.join(home, given.slice(2));
  if (path.isAbsolute(given)) return given;
  if (folder === undefined) {
    throw new Error(`${setting} has the relative path "${given}", but no folder is open.`);
  }
  if (!isTrusted) {
    throw new Error(`${setting} has the path "${given}", which lies in a folder that is not trusted.`);
  }
  return path.resolve(folder, given.startsWith(FOLDER_PREFIX) ? given.slice(FOLDER_PREFIX.length) : given);
}

function isPath(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

/** Returns how to start the server, or throws an error that says which setting is at fault. */
export function launchFor(surroundings: Surroundings): Launch {
  const valueOf = (setting: Setting): unknown => (surroundings.isTrusted ? setting.effective : setting.own);
  const program = valueOf(surroundings.program) ?? "graft";
  const plugins = valueOf(surroundings.plugins) ?? [];
  if (!isPath(program)) throw new Error("graft.path must be the name or the path of a program.");
  if (!Array.isArray(plugins) || !plugins.every(isPath)) {
    throw new Error("graft.plugins must be a list of paths.");
  }
  const isBareName = path.basename(program) === program;
  return {
    command: isBareName ? program : resolve("graft.path", program, surroundings),
    args: ["lsp", ...plugins.flatMap((plugin) => ["--plugin", resolve("graft.plugins", plugin, surroundings)])],
    // Relative entries of PATH and LD_LIBRARY_PATH are searched from here.
    cwd: surroundings.isTrusted ? (surroundings.folder ?? surroundings.home) : path.parse(surroundings.home).root,
  };
}
