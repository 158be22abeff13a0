// Starts `rulecast lsp` when the first ruleset is opened. The server leaves other YAML files alone.
"use strict";

const { execFile } = require("child_process");
const { existsSync } = require("fs");
const { join } = require("path");
const { commands, window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function program() {
  const inside = process.platform === "win32" ? [".venv", "Scripts", "rulecast.exe"] : [".venv", "bin", "rulecast"];
  const own = (workspace.workspaceFolders ?? []).map((folder) => join(folder.uri.fsPath, ...inside)).find(existsSync);
  return workspace.getConfiguration("rulecast").get("path") || own || "rulecast";
}

async function start(command) {
  // With nothing to read, a sound server ends at once.
  const fault = await new Promise((done) => execFile(command, ["lsp"], done).stdin.end());
  if (!fault) return client.start();
  const words = `The program "${command}" did not start. In Rulecast's folder, run "uv tool install ." to install it. If it is \
installed already, give its place in the setting rulecast.path. Then reload the window.`;
  if (await window.showErrorMessage(words, "Open settings")) {
    commands.executeCommand("workbench.action.openSettings", "rulecast.path");
  }
}

function notice(document) {
  if (client || document.languageId !== "yaml" || !/^format: *["']?\d/m.test(document.getText())) return;
  const command = program();
  client = new LanguageClient("rulecast", "Rulecast", { command, args: ["lsp"] }, {
    documentSelector: [{ language: "yaml", scheme: "file" }, { language: "yaml", scheme: "untitled" }],
  });
  start(command);
}

exports.activate = ({ subscriptions }) => {
  subscriptions.push(workspace.onDidOpenTextDocument(notice));
  subscriptions.push(workspace.onDidChangeTextDocument((change) => notice(change.document)));
  workspace.textDocuments.forEach(notice);
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
