import subprocess
import sys

import pytest
from support import rules

import graft

RIGHT = "rule once { Relu(Relu(x)) => Relu(x) }"
TESTED = f"""target onnx
{RIGHT}
test "one stays" {{
  graph (x: f32[2]) {{
    y = Relu(x)
    return y
  }}
  expect unchanged
}}
test "two stay" {{
  graph (x: f32[2]) {{
    y = Relu(Relu(x))
    return y
  }}
  expect unchanged
}}
"""


def test_each_error_has_its_place():
    with pytest.raises(graft.RuleError) as raised:
        graft.Rules([f"target onnx\n{RIGHT}", "target onnx\nrule b { Relu(x) => Relu(other) }"])
    places = [(each.file, each.line, each.column) for each in raised.value.diagnostics]
    assert places == [("<rules 2>", 2, 26)]


def test_sources_of_another_kind_are_refused(tmp_path):
    with pytest.raises(graft.Error, match=r"Path\('my.graft'\)"):
        graft.Rules("my.graft")
    with pytest.raises(graft.RuleError, match="absent.graft"):
        graft.Rules(tmp_path / "absent.graft")
    with pytest.raises(TypeError, match="not bytes"):
        graft.Rules(b"target onnx")


def test_tests_are_run_and_updated(tmp_path):
    (file := tmp_path / "my.graft").write_text(TESTED)
    assert [outcome.passed for outcome in graft.test(file)] == [True, False]
    assert graft.update_tests(file) == [(str(file), "two stay")]
    assert [outcome.passed for outcome in graft.test(file)] == [True, True]


def test_lint_format_and_opt_ins():
    (warning,) = graft.lint(rules("rule r { Add(x, unused) => x }"))
    assert (warning.lint, warning.line) == ("unused-name", 2)
    assert graft.format_rules("rule  r{Relu( x )=>x}") == "rule r { Relu(x) => x }\n"
    assert "inline_functions" in graft.Rules().opt_ins()


def test_verify_gives_verdicts_and_a_test_that_fails():
    wrong, heard = "rule wrong { Relu(x) => Abs(x) }", []
    verdicts = graft.verify(rules(f"{RIGHT}\n{wrong}"), instances=50, on_verdict=heard.append)
    assert [(v.rule, v.verdict) for v in verdicts] == [("once", "passed"), ("wrong", "refuted")]
    assert heard == verdicts
    assert not graft.test(rules(f"{wrong}\n{verdicts[1].counterexample.test}"))[0].passed


def test_prove_gives_bounds_and_counterexamples():
    both, heard = rules(f"{RIGHT}\nrule wrong {{ Relu(x) => Abs(x) }}"), []
    right, wrong = graft.prove(both, instances=50, effort=2, on_verdict=heard.append)
    assert (right.verdict, right.every_size, wrong.verdict) == ("proved", True, "refuted")
    assert right.bound[0].startswith("every size") and "apply wrong" in wrong.counterexample.test
    assert heard == [right, wrong]


def test_verify_conditions_tells_what_each_is_for():
    text = """rule r {
      Mul(Relu(x), const s) where all(s > 0) and rank(x) < 3 where size(s) == 1 for cost
      => Relu(Mul(x, s))
    }"""
    heard = []
    verdicts = graft.verify_conditions(
        rules(text), instances=100, quick=True, on_verdict=heard.append
    )
    assert [(v.condition.text, v.verdict, v.mark) for v in verdicts] == [
        ("all(s > 0)", "needed", ""),
        ("rank(x) < 3", "unexplained", ""),
        ("size(s) == 1", "marked", "cost"),
    ]
    assert heard == verdicts
    assert "expect unchanged" in verdicts[0].counterexample.test
    assert "expect unchanged" in verdicts[1].example


def test_pytest_runs_the_tests_of_rule_files(tmp_path):
    (tmp_path / "my.graft").write_text(TESTED)
    (tmp_path / "broken.graft").write_text("target onnx\nrule r { Rellu(x) => x }\n")
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed, 1 error" in printed
    assert "my.graft::two stay[onnx]" in printed and "did you mean `Relu`" in printed
