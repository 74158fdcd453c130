// The language server, through the protocol library that VS Code's client is built on.
// SHAKEDOWN names the program.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { fileURLToPath, pathToFileURL } = require("node:url");
const lsp = require("vscode-languageserver-protocol/node");

const HELPERS = `package shop {
  /** The call is about an order. */
  def boolean isOrder(Call call) { return call.path.startsWith("/orders") }
}`;

/**
 * A relation whose body is the file's second line.
 * @param {string} body
 */
const relation = (body) => `package shop { MR orders {{\r\n${body}\r\n}} }`;

/**
 * Starts the server on a folder that holds `helpers.smrl`.
 * @param {import("node:test").TestContext} context
 */
async function start(context) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "smrl é "));
  const helpers = path.join(folder, "helpers.smrl");
  fs.writeFileSync(helpers, HELPERS);
  const server = spawn(process.env.SHAKEDOWN ?? "shakedown", ["smrl", "lsp", "--stdio"]);
  const client = lsp.createProtocolConnection(server.stdout, server.stdin);
  context.after(() => {
    client.dispose();
    server.stdin.end();
    fs.rmSync(folder, { recursive: true });
  });
  await once(server, "spawn");
  client.listen();
  const { capabilities } = await client.sendRequest(lsp.InitializeRequest.type, {
    processId: process.pid,
    rootUri: pathToFileURL(folder).href,
    capabilities: {},
  });
  await client.sendNotification(lsp.InitializedNotification.type, {});
  const uri = pathToFileURL(path.join(folder, "orders.smrl")).href;

  /**
   * Gives the diagnostics that a notification brings.
   * @param {string} method
   * @param {object} params
   * @returns {Promise<lsp.Diagnostic[]>}
   */
  const notify = (method, params) =>
    new Promise((resolve) => {
      client.onNotification(lsp.PublishDiagnosticsNotification.type, (own) => resolve(own.diagnostics));
      client.sendNotification(method, params);
    });
  /** @param {string} text */
  const open = (text) => notify("textDocument/didOpen", { textDocument: { uri, languageId: "smrl", version: 1, text } });
  /** @param {number} character */
  const at = (character) => ({ textDocument: { uri }, position: { line: 1, character } });
  return { server, client, capabilities, helpers, uri, notify, open, at };
}

test("diagnostics follow the edits, in UTF-16 columns", async (context) => {
  const { uri, notify, open } = await start(context);
  const body = 'TRUE("😀" != Call().pth)';
  const range = lsp.Range.create(1, body.indexOf("pth"), 1, body.length - 1);
  assert.deepEqual(await open(relation(body)), [
    {
      range,
      severity: lsp.DiagnosticSeverity.Error,
      source: "smrl",
      message: "`Call` has no member `pth`\nhelp: did you mean `path`?",
    },
  ]);
  /** @param {lsp.TextDocumentContentChangeEvent} change */
  const edit = (change) => notify("textDocument/didChange", { textDocument: { uri, version: 2 }, contentChanges: [change] });
  const [warning] = await edit({ range, text: "steps" });
  assert.equal(warning.severity, lsp.DiagnosticSeverity.Warning);
  const [error] = await edit({ text: '@severity("grave") MR orders {{}}' });
  assert.match(error.message, /use critical, high, medium, low or info/);
  assert.deepEqual(await notify("textDocument/didClose", { textDocument: { uri } }), []);
});

test("a change to a neighbour on disk is noticed", async (context) => {
  const { helpers, notify, open } = await start(context);
  assert.deepEqual(await open(relation("TRUE(isOrder(Call()))")), []);
  fs.rmSync(helpers);
  const changes = [{ uri: pathToFileURL(helpers).href, type: lsp.FileChangeType.Deleted }];
  const [error] = await notify("workspace/didChangeWatchedFiles", { changes });
  assert.match(error.message, /^unknown function `isOrder`/);
});

test("completion after a dot offers the type's members and the functions that take it", async (context) => {
  const { client, capabilities, open, at } = await start(context);
  assert.deepEqual(capabilities.completionProvider?.triggerCharacters, [".", "@"]);
  await open(relation("TRUE(Call()."));
  const items = await client.sendRequest(lsp.CompletionRequest.type, at(12));
  assert.ok(Array.isArray(items));
  const detail = (/** @type {string} */ label) => items.find((item) => item.label === label)?.detail;
  assert.deepEqual(["path", "isOrder", "status"].map(detail), ["String path", "boolean isOrder(Call call)", undefined]);
});

test("hover shows the declaration and its comment", async (context) => {
  const { client, open, at } = await start(context);
  await open(relation("TRUE(isOrder(Call()))"));
  assert.deepEqual(await client.sendRequest(lsp.HoverRequest.type, at(7)), {
    contents: { kind: "markdown", value: "```smrl\nboolean isOrder(Call call)\n```\n\nThe call is about an order." },
    range: lsp.Range.create(1, 5, 1, 12),
  });
  assert.equal(await client.sendRequest(lsp.HoverRequest.type, at(900)), null);
});

test("go to definition opens a neighbour, or a copy of the library", async (context) => {
  const { client, open, at } = await start(context);
  await open(relation("TRUE(isOrder(Call()))"));
  /** @param {number} character */
  const declaration = async (character) => {
    const found = await client.sendRequest(lsp.DefinitionRequest.type, at(character));
    assert.ok(lsp.Location.is(found));
    const { line, character: column } = found.range.start;
    return fs.readFileSync(fileURLToPath(found.uri), "utf8").split("\n")[line].slice(column);
  };
  assert.match(await declaration(7), /^isOrder\(Call call\)/);
  assert.equal(await declaration(14), "Call()");
});

test("it refuses bad requests, goes on, and exits cleanly", async (context) => {
  const { server, client } = await start(context);
  await assert.rejects(client.sendRequest("textDocument/rename", {}), { code: lsp.ErrorCodes.MethodNotFound });
  await assert.rejects(client.sendRequest("textDocument/hover", {}), { code: lsp.ErrorCodes.InvalidParams });
  await client.sendNotification("textDocument/didOpen", { textDocument: 7 });
  await client.sendRequest(lsp.ShutdownRequest.type);
  const exited = once(server, "exit");
  await client.sendNotification(lsp.ExitNotification.type);
  assert.deepEqual(await exited, [0, null]);
});
