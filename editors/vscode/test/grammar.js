// The grammar, read by the engine that VS Code highlights with.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const manifest = require("../package.json");

async function grammar() {
  const [declared] = manifest.contributes.grammars;
  const file = path.join(__dirname, "..", declared.path);
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(file, "utf8"), file),
  });
  return (await registry.loadGrammar(declared.scopeName)) ?? assert.fail("no grammar");
}

test("each kind of word gets its scope", async () => {
  const smrl = await grammar();
  for (const [line, word, scope] of [
    ["MR own_orders {{", "own_orders", "entity.name.function.relation"],
    ["@cwe(79)", "@cwe", "storage.type.annotation"],
    ["@cwe(79)", "79", "constant.numeric"],
    ["IMPLIES(a, b)", "IMPLIES", "keyword.other.operator"],
    ["for (Action a : all)", "for", "keyword.control"],
    ["for (Action a : all)", "Action", "support.type"],
    ["Input (1)", "Input", "entity.name.function"],
    ["var type = typeOf(a)", "type", "source"],
    ["  type Call {", "type", "storage.type"],
    ['"http://a" + null', "//a", "string.quoted"],
    ['"it\'s \\"" + null', "null", "constant.language"],
    ['"\\d"', "\\d", "invalid.illegal.escape"],
    ["/**/ true // false", "true", "constant.language"],
    ["/**/ true // false", "false", "comment.line.double-slash"],
  ]) {
    const { tokens } = smrl.tokenizeLine(line, textmate.INITIAL);
    const token = tokens.find((own) => own.endIndex > line.indexOf(word));
    assert.equal(token?.scopes.at(-1), `${scope}.smrl`, `${word} in ${line}`);
  }
});
