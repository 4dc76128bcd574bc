type Side = "old" | "new";

export interface DiffLine {
  id: number;
  kind: "added" | "removed" | "context" | "heading";
  text: string;
  old?: number;
  new?: number;
  /** The part of the text that differs from the line that it replaces. */
  changed?: [number, number];
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

export function parsePatch(patch: string) {
  const lines: DiffLine[] = [];
  let next: Record<Side, number> | undefined;
  for (const [id, line] of patch.split("\n").entries()) {
    const hunk = HUNK.exec(line);
    const text = line.slice(1).replace(/\r$/, "");
    if (hunk) {
      next = { old: Number(hunk[1]), new: Number(hunk[2]) };
      lines.push({ id, kind: "heading", text: line });
    } else if (line.startsWith("diff --git ")) next = undefined;
    else if (/^(old mode|new mode|new file mode (?!100644)|\\)/.test(line))
      lines.push({ id, kind: "heading", text: line });
    else if (next && line[0] === "+") lines.push({ id, kind: "added", text, new: next.new++ });
    else if (next && line[0] === "-") lines.push({ id, kind: "removed", text, old: next.old++ });
    else if (next && line[0] === " ") lines.push({ id, kind: "context", text, old: next.old++, new: next.new++ });
  }
  markChanges(lines);
  return lines;
}

/** Pairs each run of removed lines with an equally long run of added ones. */
function markChanges(lines: DiffLine[]) {
  const kinds = lines.map(({ kind }) => kind[0]).join("");
  for (const { index, 1: removed = "", 2: added = "" } of kinds.matchAll(/(r+)(a*)/g))
    if (removed.length === added.length)
      for (let at = index; at < index + removed.length; at++)
        markPair(lines[at] as DiffLine, lines[at + removed.length] as DiffLine);
}

function markPair(...pair: [DiffLine, DiffLine]) {
  const [a = [], b = []] = pair.map(({ text }) => text.match(/[\p{L}\p{N}_]+|./gsu) ?? []);
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [before, after] = [a.slice(0, head).join(""), a.slice(a.length - tail).join("")];
  if ((before + after).trim()) for (const line of pair) line.changed = [before.length, line.text.length - after.length];
}

/** Direction overrides would let code read differently from how it runs. */
export const visible = (text: string) => text.replace(/[\u202a-\u202e\u2066-\u2069]|(?!\t)\p{Cc}/gu, "\ufffd");
