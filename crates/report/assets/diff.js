// Requests and answers as lines, with their differences from another's marked.

const MAX_DIFF_LINES = 1500;
const MAX_INDENT = 20;
/** Headers that differ between any two answers, so that marking them would hide what matters. */
const NOISE = /^(date|content-length|etag|last-modified|expires|age|server-timing|traceparent|[\w-]*(request|trace|correlation)-?id):/i;

/**
 * Indents JSON token by token, which unlike parsing keeps large numbers and repeated keys as they came.
 * @param {string} text
 */
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(Math.min(depth, MAX_INDENT));
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth += 1;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return newLine() + token;
    }
    if (token === ",") return token + newLine();
    return token === ":" ? ": " : token.trim();
  });
}

/** @param {Message} message */
function linesOf(message) {
  return message.body ? [...message.head, "", ...indented(message.body).split("\n")] : message.head;
}

/**
 * The lines that the other side lacks, by their longest common subsequence. Each maps to the other
 * side's line that stands in its place, or to the empty string.
 * @param {string[]} own
 * @param {string[]} other
 */
function changedLines(own, other) {
  const rows = Math.min(own.length, MAX_DIFF_LINES);
  const columns = Math.min(other.length, MAX_DIFF_LINES);
  const table = new Uint16Array((rows + 1) * (columns + 1));
  const common = (/** @type {number} */ row, /** @type {number} */ column) => table[row * (columns + 1) + column];
  for (let row = rows - 1; row >= 0; row -= 1) {
    for (let column = columns - 1; column >= 0; column -= 1) {
      table[row * (columns + 1) + column] =
        own[row] === other[column]
          ? common(row + 1, column + 1) + 1
          : Math.max(common(row + 1, column), common(row, column + 1));
    }
  }
  /** @type {Map<number, string>} */
  const changed = new Map();
  /** @type {string[]} */
  let passed = [];
  for (let row = 0, column = 0; row < rows; ) {
    if (column < columns && own[row] === other[column]) {
      passed = [];
      row += 1;
      column += 1;
    } else if (column < columns && common(row, column + 1) >= common(row + 1, column)) {
      passed.push(other[column]);
      column += 1;
    } else {
      changed.set(row, passed.shift() ?? "");
      row += 1;
    }
  }
  return changed;
}

/**
 * The part of a line between the words with which it and its counterpart both start and end.
 * @param {string} line
 * @param {string} counterpart
 * @returns {[number, number]}
 */
function changedPart(line, counterpart) {
  const [own, other] = [line, counterpart].map((text) => text.match(/[\p{L}\p{N}]+|[^]/gu) ?? []);
  const most = Math.min(own.length, other.length);
  let start = 0;
  let end = 0;
  while (start < most && own[start] === other[start]) start += 1;
  while (start + end < most && own.at(-1 - end) === other.at(-1 - end)) end += 1;
  return [own.slice(0, start).join("").length, own.slice(0, own.length - end).join("").length];
}

/**
 * @param {Message} message
 * @param {Message | null | undefined} other What to compare it with.
 * @param {string[]} needles Text that proves the flaw.
 */
function messageBlock(message, other, needles) {
  const lines = linesOf(message);
  const changed = other ? changedLines(lines, linesOf(other)) : new Map();
  const block = having(el("pre", "message"), { tabindex: 0 });
  lines.forEach((line, index) => {
    const isNoise = index < message.head.length && NOISE.test(line);
    const counterpart = isNoise || !line ? undefined : changed.get(index);
    const needle = needles.find((text) => line.includes(text));
    let [start, end] = counterpart && /\w/.test(counterpart) ? changedPart(line, counterpart) : [0, 0];
    if (needle) [start, end] = [line.indexOf(needle), line.indexOf(needle) + needle.length];
    const parts = [line.slice(0, start), end > start && el("mark", "", line.slice(start, end)), line.slice(end) + "\n"];
    block.append(el("span", isNoise ? "muted" : counterpart === undefined ? "" : "changed", ...parts));
  });
  if (message.cut) block.append(el("span", "muted", "(cut short; the finding's file may hold more)"));
  return block;
}
