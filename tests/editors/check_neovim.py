#!/usr/bin/python3
"""Use `graft lsp` through headless Neovim, set up with the lines in docs/editors.md.

Each case starts Neovim in a project of its own, presses the keys that a user would, and looks at
what the editor then shows. Needs the package pynvim.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pynvim

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60  # Seconds. No case measures time.

LIBRARY = """target onnx

/// Whether it has two axes.
fn is_matrix(v) = rank(v) == 2
"""
RULES = """target onnx
import "library.graft"

rule twice {
  Relu(Relu(x))
  where is_matrix(x)
  => Relu(x)
}

rule unsound { Abs(Neg(x)) => x }

test "once is enough" {
  apply twice
  graph (x: f32[2, 2]) { y = Relu(Relu(x)) return y }
  expect { y = Relu(x) return y }
}
"""
MODEL = """target onnx
graph (x: f32[2, 3]) {
  y = Abs(Identity(Neg(Relu(Relu(x)))))
  return y
}
"""


class Failure(Exception):
    pass


class Editor:
    def __init__(self, nvim: Any) -> None:
        self.nvim = nvim

    def lua(self, expression: str) -> Any:
        return self.nvim.exec_lua(f"return {expression}")

    def press(self, keys: str) -> None:
        self.nvim.input(keys)

    def go_to(self, text: str) -> None:
        self.nvim.funcs.cursor(1, 1)
        if not self.nvim.funcs.search(rf"\V{text}", "c"):
            raise Failure(f"the buffer has no {text!r}:\n{self.text()}")

    def expect(self, look: Callable[[], object], pattern: str) -> None:
        """Waits until what `look` returns matches `pattern`."""
        deadline = time.monotonic() + PATIENCE
        while True:
            # While Neovim asks to press Enter, it answers nothing else.
            if self.nvim.api.get_mode()["blocking"]:
                self.press("<CR>")
            elif re.search(pattern, seen := str(look())):
                return
            elif time.monotonic() > deadline:
                raise Failure(f"{look.__name__} lacks {pattern!r}:\n{seen}\n{self.messages()}")
            time.sleep(0.05)

    def text(self) -> str:
        return "\n".join(self.nvim.current.buffer) + "\n"

    def place(self) -> str:
        return f"{self.nvim.current.buffer.name}: {self.nvim.current.line}"

    def messages(self) -> str:
        return str(self.nvim.funcs.execute("messages"))

    def diagnostics(self) -> str:
        """Returns a line for each: its severity, the underlined text and the message."""
        lines = []
        for one in self.lua("vim.diagnostic.get(0)"):
            line = self.nvim.funcs.getline(one["lnum"] + 1).encode()
            underlined = line[one["col"] : one["end_col"]].decode(errors="replace")
            lines.append(f"{' EWIH'[one['severity']]} [{underlined}] {one['message']}")
        return "\n".join(lines)

    def lenses(self) -> str:
        """Returns the text that is drawn between and beside the lines."""
        self.nvim.command("redraw")
        chunks = []
        for *_, mark in self.nvim.api.buf_get_extmarks(0, -1, 0, -1, {"details": True}):
            for line in [mark.get("virt_text", []), *mark.get("virt_lines", [])]:
                chunks += [chunk[0] for chunk in line]
        return " ".join(chunks)

    def popups(self) -> str:
        floating = [one for one in self.nvim.windows if one.api.get_config()["relative"]]
        return "\n".join(line for window in floating for line in window.buffer)

    def quickfix(self) -> list[str]:
        return [item["text"].strip() for item in self.nvim.funcs.getqflist()]

    def choose(self, keys: str, title: str) -> None:
        """Presses keys that offer a list, and takes the entry that has `title`."""
        self.nvim.exec_lua(
            """local title = ...
            vim.ui.select = function(items, options, take)
              local titles = vim.tbl_map(options.format_item, items)
              for i, each in ipairs(titles) do
                if each:find(title, 1, true) then return take(items[i], i) end
              end
              print("only offered: " .. table.concat(titles, ", "))
            end""",
            title,
        )
        self.press(keys)


CASES: list[Callable[[Editor], None]] = []


def case(function: Callable[[Editor], None]) -> Callable[[Editor], None]:
    CASES.append(function)
    return function


@case
def errors_and_quick_fixes(editor: Editor) -> None:
    editor.press('Gofn f(v) = ["größe 😀", rnak(v)]<CR>  rule open { Neg(x) =><Esc>')
    editor.expect(editor.diagnostics, r"E \[rnak\] unknown function")
    editor.expect(editor.diagnostics, r"E \[.*\] expected an expression")
    editor.go_to("rnak")
    editor.choose("gra", "rank")
    editor.expect(editor.text, r'"größe 😀", rank\(v\)\]')
    editor.press("Gdd")
    editor.expect(editor.diagnostics, r"\A(?!(.|\n)*E \[)")


@case
def completion_and_signatures(editor: Editor) -> None:
    editor.press("Gorule new { Transp<C-x><C-o>")
    editor.expect(editor.text, r"new \{ Transpose\n")
    editor.press("(x, pe<C-x><C-o>")
    editor.expect(editor.text, r"Transpose\(x, perm")
    editor.press("<C-s>")
    editor.expect(editor.popups, r"Transpose\(data.*perm")


@case
def hover_and_navigation(editor: Editor) -> None:
    editor.go_to("is_matrix")
    editor.press("K")
    editor.expect(editor.popups, "Whether it has two axes")
    editor.press("<C-]>")
    editor.expect(editor.place, r"library\.graft: fn is_matrix")
    editor.press("<C-t>")
    editor.expect(editor.place, r"rules\.graft")
    editor.go_to("Relu")
    editor.press("<C-]>")
    editor.expect(editor.place, r"\.graft: +op Relu\(")
    editor.press("<C-t>")
    editor.expect(editor.place, r"rules\.graft")
    editor.go_to("twice")
    editor.press("grr")
    editor.expect(editor.quickfix, "apply twice")


@case
def rename_across_an_unsaved_import(editor: Editor) -> None:
    editor.go_to("is_matrix")
    editor.nvim.exec_lua("vim.ui.input = function(_, take) take('is_table') end")
    editor.press("grn")
    editor.expect(editor.text, r"where is_table\(x\)")
    editor.nvim.command("edit library.graft")
    editor.expect(editor.text, r"fn is_table\(v\)")
    editor.nvim.command("%s/is_table/is_grid/ | buffer rules.graft")
    editor.expect(editor.diagnostics, r"E \[is_table\] unknown function")


@case
def formatting(editor: Editor) -> None:
    editor.nvim.command("set fileformat=dos | %s/  where is_matrix(x)/where   is_matrix( x )/")
    editor.press(":lua vim.lsp.buf.format()<CR>")
    editor.expect(editor.text, rf"\A{re.escape(RULES)}\Z")


@case
def what_rules_do_to_the_model(editor: Editor) -> None:
    editor.expect(editor.lenses, "fires once|fires 1 time")
    editor.expect(editor.diagnostics, r"I \[Neg\(x\)\] .*an extra Identity")
    editor.go_to("x))")
    editor.press("K")
    editor.expect(editor.popups, r"f32\[2, 3\]")
    editor.nvim.command("%s/Abs(Neg(x))/Abs(Identity(Neg(x)))/")
    editor.expect(editor.lenses, "(fires (once|1 time).*){2}")


@case
def lenses_run_tests_and_find_counterexamples(editor: Editor) -> None:
    editor.expect(editor.lenses, "(?i)test")
    editor.go_to('test "once')
    editor.choose("grx", "test")
    editor.expect(editor.lenses, "passed")
    editor.go_to("rule unsound")
    editor.choose("grx", "verify")
    editor.expect(editor.lenses, "counterexample")
    editor.choose("grx", "counterexample")
    editor.expect(editor.text, r'rule unsound .*\n\ntest "unsound')


def set_up_lines() -> str:
    [lines] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL)
    return str(lines)


def run(function: Callable[[Editor], None], program: str, folder: Path) -> None:
    project = folder / "project"
    (project / ".git").mkdir(parents=True)
    (project / "library.graft").write_text(LIBRARY)
    (project / "rules.graft").write_text(RULES)
    (project / "model.graph").write_text(MODEL)
    (folder / "init.lua").write_text(set_up_lines())
    for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
        os.environ[f"XDG_{kind}_HOME"] = str(folder / kind)
    os.chdir(project)
    convert = ["graft", "apply", "model.graph", "--pipeline", "none", "-o", "model.onnx"]
    subprocess.run(convert, check=True, stdout=subprocess.DEVNULL)
    argv = [program, "--embed", "--headless", "-u", str(folder / "init.lua"), "rules.graft"]
    editor = Editor(pynvim.attach("child", argv=argv))
    try:
        editor.expect(lambda: editor.lua("#vim.lsp.get_clients({bufnr = 0})"), "1")
        function(editor)
        if re.search(r"(?i)error|\bE\d+:", editor.messages()):
            raise Failure(f"Neovim complains:\n{editor.messages()}")
    finally:
        editor.nvim.quit()
        editor.nvim.close()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="words of the names of the cases to run")
    parser.add_argument("--graft", type=Path, default=ROOT / "build/bin/graft")
    parser.add_argument("--nvim", default="nvim")
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.graft.resolve().parent}{os.pathsep}{os.environ['PATH']}"
    words = options.cases or [""]
    chosen = [each for each in CASES if any(word in each.__name__ for word in words)]
    failed = 0
    for function in chosen:
        with tempfile.TemporaryDirectory() as folder:
            try:
                run(function, options.nvim, Path(folder))
            except Failure as failure:
                failed += 1
                print(f"{function.__name__}: {failure}", flush=True)
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return int(failed > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main())
