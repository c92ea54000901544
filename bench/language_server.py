#!/usr/bin/env python3
"""Time `graft lsp` from a keystroke to its answer, beside the command that does that work.

Diagnostics for a file of 1,000 rules are measured against `graft check`, and the lens and the
nearest miss on a model of 10,000 nodes against `graft why`.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
UNARY = "Abs Ceil Cos Erf Exp Floor Log Neg Relu Round Sigmoid Sign Sin Softplus Sqrt Tanh".split()

Json = Any


class Editor:
    """Has one file open, and types at its end."""

    def __init__(self, graft: Path, file: Path, model: Path | None) -> None:
        pipe = subprocess.PIPE
        self.server = subprocess.Popen([graft, "lsp"], stdin=pipe, stdout=pipe)
        self.document = {"uri": file.as_uri()}
        self.version = 0
        self.requests = 0
        text = file.read_text()
        self.last_line = text.count("\n")
        options = {"model": str(model)} if model else {}
        self.request("initialize", capabilities={}, initializationOptions=options)
        opened = self.document | {"version": 0, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": opened})

    def send(self, **message: Json) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def wait(self, wanted: Callable[[Json], bool]) -> Json:
        assert self.server.stdout
        while True:
            length = int(self.server.stdout.readline().split(b":")[1])
            message = json.loads(self.server.stdout.read(length + 2))
            if wanted(message):
                return message

    def request(self, method: str, **params: Json) -> Json:
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        return self.wait(lambda message: bool(message.get("id") == self.requests))["result"]

    def type_line(self, text: str) -> None:
        """Put the text in place of the last line."""
        self.version += 1
        start, end = ({"line": self.last_line, "character": at} for at in (0, 1000))
        params = {
            "textDocument": self.document | {"version": self.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": text}],
        }
        self.send(method="textDocument/didChange", params=params)

    def diagnostics(self, line: str, wanted: Callable[[list[Json]], bool]) -> None:
        self.type_line(line)
        while True:
            found = self.wait(lambda message: "version" in message.get("params", {}))["params"]
            if found["version"] == self.version and wanted(found["diagnostics"]):
                return

    def lens(self, line: str, title: str) -> None:
        self.type_line(line)
        lenses = self.request("textDocument/codeLens", textDocument=self.document)
        lens = next(each for each in lenses if each["range"]["start"]["line"] == self.last_line)
        if "command" not in lens:
            lens = self.request("codeLens/resolve", **lens)
        assert lens["command"]["title"] == title, lens

    def completion(self, line: str) -> None:
        self.type_line(line)
        end = {"line": self.last_line, "character": len(line)}
        assert self.request("textDocument/completion", textDocument=self.document, position=end)

    def close(self) -> None:
        self.request("shutdown")
        self.send(method="exit")
        self.server.communicate()


def rules(count: int) -> str:
    """No rule has a warning, or matches in the model."""
    text = "target onnx\n"
    for i in range(count):
        a, b, c = (UNARY[i // len(UNARY) ** digit % len(UNARY)] for digit in range(3))
        text += (
            f"\n/// Rule number {i}.\nrule r{i} {{\n  {a}(Mul({b}({c}(x)), const k))\n"
            f"  where rank(x) == {1 + i % 4} and all(k > {i})\n  => {a}(Mul(x, k))\n}}\n"
        )
    return text


def write_model(graft: Path, model: Path, blocks: int) -> None:
    """Each block has five nodes."""
    text = "target onnx\ngraph (v0: f32[n, 8]) {\n"
    for i in range(blocks):
        turned = f"Transpose(Transpose(v{i}, perm: [1, 0]), perm: [1, 0])"
        text += f"  v{i + 1} = Add(Relu(MatMul({turned}, f32[8, 8](random))), v{i})\n"
    source = model.with_suffix(".graph")
    source.write_text(f"{text}  return v{blocks}\n}}\n")
    command: list[str | Path] = [graft, "apply", source, "--pipeline", "none", "-o", model]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Bench:
    def __init__(self, graft: Path, folder: Path, rounds: int) -> None:
        self.graft, self.rounds = graft, rounds
        self.file, self.model = folder / "rules.graft", folder / "model.onnx"
        write_model(graft, self.model, 2000)

    def compare(
        self, label: str, count: int, line: str, work: Callable[[Editor, str], None], peer: str
    ) -> None:
        """Type `line` below so many rules. Only a peer of `why` brings in the model."""
        self.file.write_text(rules(count) + line)
        command: list[str | Path] = [self.graft, "check", self.file]
        if peer == "why":
            command = [self.graft, "why", "last", self.model, "--rules", self.file]
        own = []
        for _ in range(self.rounds):
            # A server of its own is gone, with its work in the background, before the peer runs.
            editor = Editor(self.graft, self.file, self.model if peer == "why" else None)
            editor.diagnostics("", lambda _: True)
            mine = seconds(partial(work, editor, line))
            editor.close()
            own.append((mine, seconds(lambda: subprocess.run(command, capture_output=True))))
        ours, theirs = (1000 * median(times) for times in zip(*own, strict=True))
        ratio = median(a / b for a, b in own)
        print(f"{label} / graft {peer}: {ratio:.2f} times ({ours:.1f} ms, {theirs:.1f} ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", type=Path, default=ROOT / "build/bin/graft")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    fires = "rule last { Transpose(Transpose(x, perm: p), perm: q) where q == inverse(p) => x }"
    misses, misspelt = fires.replace("==", "!="), fires.replace("inverse", "invrese")

    def none(editor: Editor, line: str) -> None:
        editor.diagnostics(line, lambda found: not found)

    def some(editor: Editor, line: str) -> None:
        editor.diagnostics(line, bool)

    def lens(editor: Editor, line: str) -> None:
        editor.lens(line, "fires 2000 times")

    with tempfile.TemporaryDirectory() as folder:
        compare = Bench(options.graft, Path(folder), options.rounds).compare
        compare("diagnostics, 1,000 sound rules", 999, fires, none, "check")
        compare("diagnostics, 1,000 rules, one misspelt", 999, misspelt, some, "check")
        compare("diagnostics, 1,000 rules, one half typed", 999, fires[:30], some, "check")
        compare("completion, 1,000 rules", 999, fires[:30], Editor.completion, "check")
        compare("lens, 10 rules, 10,000 nodes", 9, fires, lens, "why")
        compare("lens, 1,000 rules, 10,000 nodes", 999, fires, lens, "why")
        compare("nearest miss, 10 rules, 10,000 nodes", 9, misses, some, "why")


if __name__ == "__main__":
    main()
