// Starts `shakedown smrl lsp`, which does all but the highlighting.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {vscode.ExtensionContext} context */
exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("shakedown").get("path", "shakedown");
  // The files of a folder share their functions, so a change on disk can mend or break an open one.
  const fileEvents = vscode.workspace.createFileSystemWatcher("**/*.smrl");
  const client = new LanguageClient(
    "smrl",
    "SMRL",
    { command, args: ["smrl", "lsp"] },
    { documentSelector: [{ language: "smrl" }], synchronize: { fileEvents } },
  );
  context.subscriptions.push(fileEvents, client);
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Cannot start "${command} smrl lsp". Set shakedown.path to the program.`);
  }
};
