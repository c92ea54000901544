// Starts `graft lsp`, and starts it again when a setting or the folder's trust changes what to run.
import * as os from "node:os";
import { isDeepStrictEqual } from "node:util";

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  MessageType,
  ShowMessageNotification,
  type ShowMessageParams,
} from "vscode-languageclient/node";

import { type Launch, launchFor, type Setting } from "./launch";

let client: LanguageClient | undefined;
let launched: Launch | undefined;
// Starts and stops wait for each other, so that two servers never run at once.
let lastChange: Promise<void> = Promise.resolve();

function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("graft");
}

function settingNamed(name: string): Setting {
  return { own: settings().inspect(name)?.globalValue, effective: settings().get(name) };
}

function firstFolder(): vscode.Uri | undefined {
  return vscode.workspace.workspaceFolders?.find((folder) => folder.uri.scheme === "file")?.uri;
}

function currentLaunch(): Launch {
  return launchFor({
    program: settingNamed("path"),
    plugins: settingNamed("plugins"),
    isTrusted: vscode.workspace.isTrusted,
    folder: firstFolder()?.fsPath,
    home: os.homedir(),
  });
}

// A notification turns "[text](command:…)" into a link, and a path or a node's name may hold that.
function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

// A notification joins its lines, so a longer message, such as that of `why`, goes to the log.
async function showMessage({ type, message }: ShowMessageParams, log: vscode.LogOutputChannel): Promise<void> {
  const [first = "", ...rest] = message.trimEnd().split("\n");
  const text = withoutLinks(first);
  if (rest.length > 0) {
    log.info(`\n${message}`);
    log.show(true);
  }
  if (type === MessageType.Error) await vscode.window.showErrorMessage(text);
  else if (type === MessageType.Warning) await vscode.window.showWarningMessage(text);
  else await vscode.window.showInformationMessage(text);
}

async function stop(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.needsStop()) await running.stop();
}

async function start(log: vscode.LogOutputChannel): Promise<void> {
  launched = currentLaunch();
  const { command, args, cwd } = launched;
  log.info(`Starting ${JSON.stringify([command, ...args])}`);
  client = new LanguageClient(
    "graft",
    "graft",
    { command, args, options: { cwd } },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "graft" })),
      outputChannel: log,
    },
  );
  client.onNotification(ShowMessageNotification.type, (params) => void showMessage(params, log));
  await client.start();
}

async function showFailure(error: unknown): Promise<void> {
  const reason = error instanceof Error ? error.message : String(error);
  const message = `graft's language server did not start: ${withoutLinks(reason)}`;
  if (await vscode.window.showErrorMessage(message, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "@ext:graft.graft");
  }
}

function runsAsSet(): boolean {
  return client?.isRunning() === true && isDeepStrictEqual(launched, currentLaunch());
}

function restart(log: vscode.LogOutputChannel, when: "always" | "if changed"): Promise<void> {
  lastChange = lastChange
    .then(async () => {
      if (when === "if changed" && runsAsSet()) return;
      await stop().catch((error: unknown) => {
        log.warn(`The server did not stop in good order: ${String(error)}`);
      });
      await start(log);
    })
    .catch((error: unknown) => void showFailure(error));
  return lastChange;
}

async function chooseModel(): Promise<void> {
  const folder = firstFolder();
  const chosen = await vscode.window.showOpenDialog({
    title: "The model on which to try the rules",
    defaultUri: folder,
    filters: { Models: ["onnx", "tflite", "circle", "pb", "graph", "json"], "All files": ["*"] },
  });
  const model = chosen?.[0];
  if (model === undefined) return;
  const isInFolder = folder !== undefined && vscode.workspace.getWorkspaceFolder(model)?.uri.path === folder.path;
  await settings().update(
    "model",
    isInFolder ? vscode.workspace.asRelativePath(model, false) : model.fsPath,
    folder === undefined ? vscode.ConfigurationTarget.Global : vscode.ConfigurationTarget.Workspace,
  );
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("graft", { log: true });
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("graft.restart", () => restart(log, "always")),
    vscode.commands.registerCommand("graft.chooseModel", chooseModel),
    vscode.workspace.onDidGrantWorkspaceTrust(() => restart(log, "if changed")),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("graft.path") || change.affectsConfiguration("graft.plugins")) {
        await restart(log, "if changed");
      } else if (change.affectsConfiguration("graft") && client?.isRunning()) {
        // The server then asks for the section.
        await client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
      }
    }),
  );
  await restart(log, "always");
}

export function deactivate(): Promise<void> {
  return lastChange.then(stop);
}
