"""The `thetahat` command. It imports only what the chosen subcommand needs, and never SymPy."""

import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence

from thetahat.errors import InputError
from thetahat.runner.defaults import FOLDER, GIGABYTES, SECONDS, default_folder, positive_number

_STATUS = "exit status: 0 if nothing failed, 1 if a link failed, 2 if some input is unusable"
_EXAMPLES = {
    "": f"""examples:
  thetahat new my_exercise          write a short exercise in {FOLDER}/
  thetahat check                    check everything in {FOLDER}/
  thetahat check notes.tex          find the wrong line in your own notes
  thetahat render -o solutions.pdf  write the worked solutions

{_STATUS}""",
    "check": f"""examples:
  thetahat check                      everything in {FOLDER}/
  thetahat check notes.tex --verbose  how each formula was read, and its verdict
  thetahat check --audit              with a second opinion from plain numerics
  thetahat check --format github      annotations in a GitHub workflow

{_STATUS}""",
    "render": f"""examples:
  thetahat render -o solutions.pdf
  thetahat render -o sheet.pdf --no-solutions --title "Problem set 3"
  thetahat render -o part.tex --fragment
  thetahat render notes.tex -o report.html

{_STATUS}""",
    "new": f"""examples:
  thetahat new poisson_mean  writes {FOLDER}/poisson_mean.py
  thetahat new --chapter     writes {FOLDER}/chapter7/""",
}


def main(arguments: Sequence[str] | None = None) -> int:
    _open_closed_streams()
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    # argparse stops taking paths at the first option after them, as in `check a.py --json b.py`.
    if rest and (options.command not in ("check", "render") or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if options.version:
        from importlib.metadata import version

        print(f"thetahat {version('thetahat')}")
        return 0
    if options.command is None:
        parser.print_help(sys.stderr)
        return 2
    if hasattr(sys.stdout, "reconfigure"):
        # A θ in a message must not be fatal where the output is not UTF-8.
        sys.stdout.reconfigure(errors="backslashreplace")
    if options.command != "new":
        options.paths = [*options.paths, *rest] or [default_folder()]
    try:
        status = _new(options) if options.command == "new" else _check_or_render(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("thetahat: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"thetahat: error: {error}", file=sys.stderr)
        return 2
    return status


def _open_closed_streams() -> None:
    """Under `2>&-` or pythonw. A worker's pipe would otherwise take the number of the missing stream."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            number = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "r" if name == "stdin" else "w", errors="backslashreplace"))


def _check_or_render(options: Namespace) -> int:
    from thetahat.runner.launch import launch

    # First of all, since loading SymPy is the longest wait.
    launched = launch()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from thetahat.runner import commands

        return (commands.check if options.command == "check" else commands.render)(options, launched)
    finally:
        launched.kill()
        launched.wait()
        signal.signal(signal.SIGTERM, before)


def _new(options: Namespace) -> int:
    from thetahat.runner import scaffold

    for path in scaffold.new_chapter() if options.chapter else scaffold.new_exercise(options.name):
        print(f"wrote {path}")
    print("next: thetahat check")
    return 0


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="thetahat",
        description="Check derivations in statistical estimation, and write them out as worked solutions.",
        epilog=_EXAMPLES[""],
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, purpose: str) -> ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=_EXAMPLES[name],
            formatter_class=RawDescriptionHelpFormatter,
        )

    _add_check_options(command("check", "give a verdict on every link"))
    _add_render_options(command("render", "write worked solutions, an exercise sheet or a report"))
    new = command("new", "write an exercise to start from; never overwrites")
    what = new.add_mutually_exclusive_group(required=True)
    what.add_argument("name", nargs="?", metavar="NAME", help="the name of the exercise")
    what.add_argument("--chapter", action="store_true", help="copy the chapter on point estimation instead")
    return parser


def _add_check_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-v", "--verbose", action="store_true", help="show every link, with the theorems behind it")
    add("--strict", action="store_true", help="in documents, fail whatever is not proved or declared")
    add("--audit", action="store_true", help="also recompute each proved link by plain numerics")
    add("--format", choices=("text", "json", "github"), default="text", help="how to report (default: text)")
    add("--json", action="store_const", const="json", dest="format", help="the same as --format json")
    _add_shared_options(parser)


def _add_render_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="ends in .tex, .pdf, .html or .md")
    add("--title", default="", metavar="TEXT", help="the title of the document")
    add("--fragment", action="store_true", help="leave out the preamble, for \\input")
    add("--no-solutions", action="store_false", dest="solutions", help="write the exercise sheet")
    _add_shared_options(parser)


def _add_shared_options(parser: ArgumentParser) -> None:
    paths = f"derivations (.py), documents (.tex, .md, .qmd, .Rmd) or folders (default: {FOLDER})"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=paths)
    add = parser.add_argument_group("resources").add_argument
    budget = "a link that takes more is undecided (default: %(default)g)"
    add("--timeout", type=positive_number, default=SECONDS, metavar="SECONDS", help=budget)
    add("--memory", type=positive_number, default=GIGABYTES, metavar="GB", help=budget)
    add(
        "-j", "--jobs", type=_jobs, metavar="N", help="worker processes (default: all cores, where that pays)"
    )


def _jobs(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 256")
    return int(text)
