import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from thetahat.cli import main
from thetahat.runner import finding, formats, launch, messages
from thetahat.runner.records import LinkReport, Place, Report, Task

TRUE = '@derivation("True")\ndef true(d):\n    d.show(n * (n + 1), equals(n**2 + n))\n'
FALSE = '@derivation("False")\ndef false(d):\n    d.show(n, equals(n + 1))\n'
NOTES = "Let $X_1, \\dots, X_n \\sim N(\\mu, \\sigma^2)$ be independent. Then\n$$E[X_1] = \\mu$$\n"


def test_a_new_exercise_passes_with_its_theorems_and_a_second_opinion(write, capsys):
    assert main(["new", "Poisson mean"]) == 0
    assert main(["check", "--verbose", "--audit"]) == 0
    output = capsys.readouterr().out
    assert "== Poisson mean ==" in output
    assert "\n   by " in output
    assert "passed. 4 links in 1 derivation: 4 proved; audit: 4 agree" in output
    assert "\x1b" not in output


def test_other_files_still_run_and_the_number_of_workers_changes_nothing(write, capsys):
    write("derivations/1_broken.py", "import no_such_module\n" + TRUE)
    write("derivations/2_false.py", 'print("noise")\n' + FALSE)
    write("derivations/10_true.py", TRUE + TRUE)
    outputs = []
    for jobs in ("1", "2"):
        assert main(["check", "--json", "--jobs", jobs]) == 2
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]
    found = json.loads(outputs[0])
    assert [(Path(link["file"]).name, link["line"], link["verdict"]) for link in found["links"]] == [
        ("2_false.py", 7, "refuted"),
        ("10_true.py", 6, "proved"),
        ("10_true.py", 9, "proved"),
    ]
    assert {"derivation", "failed", "claim", "conditions", "counterexample"} < set(found["links"][0])
    assert [(Path(error["file"]).name, error["line"]) for error in found["errors"]] == [("1_broken.py", 4)]


def test_an_audit_that_disagrees_fails_a_proved_link(write, capsys):
    credulous = """
from thetahat.checking import judge, results
judge.judge = lambda claim, steps: results.Result(Verdict.PROVED, claim)
"""
    write("a.py", credulous + FALSE)
    assert main(["check", "a.py", "--audit", "--format", "github"]) == 1
    assert capsys.readouterr().out.startswith(
        "::error file=a.py,line=8,col=22,endColumn=26,title=thetahat%3A audit"
    )


def test_a_document_fails_on_unread_lines_only_when_strict(write, capsys):
    write("notes.md", NOTES + "\nAlso\n$$E[X_1] = \\unknown{\\mu}$$\n")
    assert main(["check", "notes.md", "--audit"]) == 0
    assert "audit: 1 agree" in capsys.readouterr().out
    assert main(["check", "notes.md", "--strict"]) == 1
    assert "notes.md:5: unread" in capsys.readouterr().out


def test_render_writes_what_failed_and_exits_1(write):
    write("a.py", TRUE + FALSE)
    assert main(["render", "a.py", "-o", "out.tex", "--fragment"]) == 1
    text = Path("out.tex").read_text(encoding="utf-8")
    assert "refuted" in text.lower()
    assert "documentclass" not in text


def test_a_report_in_the_folder_is_not_taken_for_input(write):
    write("a.py", TRUE)
    assert main(["render", ".", "-o", "out.tex"]) == 0
    assert [task.file for task in finding.find(["."])[0]] == ["a.py"]
    assert [task.file for task in finding.find(["out.tex"])[0]] == ["out.tex"]


def test_render_keeps_the_old_output_if_input_is_unusable(write):
    write("out.md", "before")
    assert main(["render", "missing.py", "-o", "out.md"]) == 2
    assert Path("out.md").read_text() == "before"


def test_render_never_replaces_an_input(write, capsys):
    write("notes.md", NOTES)
    assert main(["render", "notes.md", "-o", "notes.md"]) == 2
    assert "notes.md" in capsys.readouterr().err
    assert Path("notes.md").read_text() == NOTES


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing", "no such file"),
        ("empty", "found no derivation"),
        ("empty/data.csv", "cannot be checked"),
        ("empty/script.py", "found no derivation"),
    ],
)
def test_finding_nothing_is_not_a_pass(write, capsys, path, message):
    write("empty/data.csv", "1,2")
    write("empty/script.py", "x = 1", header=False)
    assert main(["check", path]) == 2
    assert message in capsys.readouterr().out


def test_a_folder_yields_each_source_once_and_no_script(write):
    write("a.py", TRUE)
    write("script.py", '"""A derivation for thetahat."""\nraise SystemExit', header=False)
    write(".hidden/b.py", TRUE)
    write("env/pyvenv.cfg", "")
    write("env/c.py", TRUE)
    write("main.tex", "\\input{parts/one}\n% \\input{old}")
    write("parts/one.tex", "$1 = 1$")
    write("old.tex", "$1 = 1$")
    tasks, problems = finding.find([".", "a.py"])
    assert ([task.file for task in tasks], problems) == (["a.py", "main.tex", "old.tex"], [])


@pytest.mark.skipif(sys.platform == "win32", reason="making a symbolic link needs a privilege")
def test_symbolic_links_are_followed_once(write, reports_of):
    write("shared/common.py", "k = 1")
    write("shared/a.py", "from common import k\n" + TRUE)
    write("weeks/b.py", TRUE)
    write("outside.py", FALSE)
    Path("mine").mkdir()
    for name, target in {"a.py": "../shared/a.py", "weeks": "../weeks", "self": ".", "up": ".."}.items():
        Path("mine", name).symlink_to(target)
    assert [task.file for task in finding.find(["mine"])[0]] == ["mine/a.py", "mine/weeks/b.py"]
    assert [report.failed for report in reports_of(Path("mine/a.py").absolute())] == [False, False]


def test_a_folder_that_cannot_be_listed_is_an_error(write, monkeypatch):
    write("all/a.py", TRUE)
    write("all/locked/b.py", FALSE)

    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        tasks, [problem] = finding.find(["all"])
    assert (len(tasks), Path(problem.place.file).name, problem.message) == (1, "locked", "Permission denied")


def test_wildcards_are_expanded_and_a_missing_path_gets_a_guess(write):
    for name in ("ex10.py", "ex2.py", "derivations/mine.py"):
        write(name, TRUE)
    tasks, problems = finding.find(["ex*.py", "mine", ""])
    assert [task.file for task in tasks] == ["ex2.py", "ex10.py"]
    assert [problem.help for problem in problems] == [f"did you mean {Path('derivations/mine.py')}?", ""]


def test_the_commands_work_from_inside_the_folder(write, monkeypatch, capsys):
    monkeypatch.chdir(write("derivations/prose.py", '@derivation("A")\ndef a(d): d.ask("Why?")').parent)
    assert main(["new", "mine"]) == main(["check"]) == 0
    assert Path("mine.py").exists()
    assert "in 2 derivations: 4 proved; 1 of the derivations states no claim" in capsys.readouterr().out


def test_json_is_printed_even_if_no_worker_starts(write, monkeypatch, capsys):
    write("a.py", TRUE)
    monkeypatch.setitem(launch._ENVIRONMENT, "PYTHONHASHSEED", "not a number")
    assert main(["check", "a.py", "--json"]) == 2
    assert "did not start" in json.loads(capsys.readouterr().out)["errors"][0]["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="the test itself needs a POSIX shell")
def test_closed_streams_change_no_verdict(write):
    write("a.py", 'print("noise")\n' + TRUE)
    command = ["sh", "-c", '"$0" -m thetahat check a.py <&- >&- 2>&-', sys.executable]
    assert subprocess.run(command).returncode == 0


@pytest.mark.parametrize("name", ["class", "7.2", "equals", "θ-hat", "mine.py"])
def test_any_reasonable_name_gives_a_derivation(write, reports_of, name):
    assert main(["new", name]) == 0
    [path] = Path("derivations").resolve().iterdir()
    listing, report = reports_of(path)
    assert not listing.failed
    assert report.links
    assert not report.failed


def test_new_never_overwrites_or_leaves_the_folder(write):
    mine = write("derivations/mine.py", "precious", header=False)
    assert [main(["new", name]) for name in ("mine", "../outside", 'a"b', "")] == [2] * 4
    assert mine.read_text() == "precious"
    assert list(Path().rglob("*.py")) == [Path("derivations/mine.py")]


def test_the_chapter_is_copied_once(write):
    source = Path(__file__).parents[2] / "derivations" / "chapter7"
    assert main(["new", "--chapter"]) == 0
    copies = {path.name: path.read_bytes() for path in Path("derivations/chapter7").iterdir()}
    assert copies == {path.name: path.read_bytes() for path in source.glob("*.py")}
    assert main(["new", "--chapter"]) == 2


@pytest.mark.parametrize("option", ["--timeout=0", "--timeout=nan", "--memory=lots", "--jobs=0", "--jsno"])
def test_a_bad_option_is_refused(option):
    with pytest.raises(SystemExit, match="2"):
        main(["check", option])


def test_the_command_itself_never_imports_sympy(write):
    write("a.py", TRUE)
    program = "import sys; from thetahat.cli import main; print(main(sys.argv[1:]), 'sympy' in sys.modules)"
    command = [sys.executable, "-c", program, "render", "a.py", "-o", "a.tex"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("0 False\n")


def test_a_users_text_stays_text():
    link = LinkReport(Place("a,b.md", 3), "refuted", True, "50%\n::error::\x1b[2J")
    assert "\x1b" not in messages.plain(messages.of_link(link))
    [line] = formats.as_annotations([Report(Task("a,b.md"), links=(link,))], []).splitlines()
    assert line.startswith("::error file=a%2Cb.md,line=3,title=thetahat%3A refuted::50%25%0A")
