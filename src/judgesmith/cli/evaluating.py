"""The eval command."""

import gc
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from judgesmith.cli.file_options import FileOptions
from judgesmith.cli.options import JUDGE, Json, JudgeOptions, Scale, grouped, option
from judgesmith.cli.output import print_report
from judgesmith.engines import is_url
from judgesmith.errors import InputError, Unavailable
from judgesmith.eval import Checks, EvalSet, evaluate
from judgesmith.eval.collect import Saved
from judgesmith.eval.gate import Gate
from judgesmith.eval.probes import PROBES, ProbeConfig
from judgesmith.eval.scales import with_scale
from judgesmith.eval.sets import SUITES, YOUR_LABELS, EvalSource, load_set
from judgesmith.eval.tables import brief
from judgesmith.importers import DATASETS, JUDGMENTS
from judgesmith.judges import Judge, JudgeConfig, load_judge
from judgesmith.records.files import read_judgments, read_rows
from judgesmith.records.layout import AS_OURS, Layout
from judgesmith.reports.folder import check_folder
from judgesmith.runs import temporary_journal

app = typer.Typer()

Names = list[str] | None


@dataclass(frozen=True)
class CheckOptions:
    by: Annotated[Names, option("Checks", "Break the figures down by a column. May be repeated.")] = None
    both_modes: Annotated[
        bool, option("Checks", "Also grade each response of a pair alone.", "--both-modes")
    ] = False
    feedback: Annotated[bool, option("Checks", "Have a trained judge write feedback.", "--feedback")] = False
    feedback_judge: Annotated[str | None, option("Checks", "A second judge, to rate the feedback blind.")] = (
        None
    )
    feedback_model: Annotated[str | None, option("Checks", "The model to ask its server for.")] = None
    probes: Annotated[bool, option("Checks", "Run every bias probe.", "--probes")] = False
    probe: Annotated[Names, option("Checks", f"Run one probe: {', '.join(PROBES)}. May be repeated.")] = None
    probe_rows: Annotated[int, option("Checks", "How many rows a probe judges again.", min=1)] = (
        ProbeConfig().rows
    )
    source_column: Annotated[str | None, option("Checks", "The column that names a response's model.")] = None
    own_source: Annotated[str | None, option("Checks", "The source that is the judge's own.")] = None

    def checks(self) -> Checks:
        if unknown := [name for name in self.probe or () if name not in PROBES]:
            raise InputError(f"--probe {unknown[0]}: choose among {', '.join(PROBES)}")
        names = list(PROBES) if self.probes else self.probe or []
        return Checks(
            by=self.by or [],
            both_modes=self.both_modes,
            feedback=self.feedback or bool(self.feedback_judge),
            probes=ProbeConfig(
                names=names, rows=self.probe_rows, source=self.source_column, own=self.own_source
            ),
        )

    def reader(self, judging: JudgeOptions, judges: Sequence[str]) -> Judge | None:
        """It runs as the judges do, but takes none of their prompts, and their key only on their server."""
        shared = {
            name: getattr(judging, name)
            for name in ("backend", "dtype", "device", "concurrency", "max_tokens")
        }
        if self.feedback_judge not in judges:
            shared["api_key_env"] = "JUDGESMITH_FEEDBACK_API_KEY"
        own = JudgeConfig(served_model=self.feedback_model).model_copy(update=shared)
        return load_judge(self.feedback_judge, own) if self.feedback_judge else None


@app.command("eval")
@grouped
def eval_(
    files: Annotated[
        list[str],
        typer.Argument(help=f"Labelled files, published data sets, or a suite: {', '.join(SUITES)}."),
    ],
    reading: FileOptions,
    judging: JudgeOptions,
    checking: CheckOptions,
    judge: Annotated[Names, typer.Option(help=f"{JUDGE} The first is set against any others.")] = None,
    judgments: Annotated[
        Names, typer.Option(help="Saved judgments, in a judge's place. May be repeated.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for report.html and report.json.")] = None,
    json_: Json = False,
    scale: Scale = None,
    in_distribution: Annotated[Names, option("File", "Mark a set as like the judge's training data.")] = None,
    out_of_distribution: Annotated[Names, option("File", "Mark a set as unlike it.")] = None,
    fail_under: Annotated[
        Names, option("Gate", "Exit 1 if agreement is under 0.8, say, or pearson=0.6.")
    ] = None,
    fail_if_worse: Annotated[
        bool, option("Gate", "Exit 1 if another judge is clearly better.", "--fail-if-worse")
    ] = False,
) -> None:
    """Measure how far judges agree with labels, and where they fail."""
    names, saved = judge or [], judgments or []
    checks, layout = checking.checks(), reading.layout()
    gate = Gate.parse(fail_under or (), fail_if_worse)
    if not names and not saved:
        raise InputError("give --judge or --judgments (a config is evaluated by `judgesmith run`)")
    if checks.both_modes and (judging.mode == "direct" or not names):
        raise InputError("--both-modes needs a --judge that compares pairs, and not --mode direct")
    if out:
        check_folder(out, ["report.json", "disagreements.csv"], map(Path, [*files, *saved]), "sets")
    marks = dict.fromkeys(in_distribution or (), "in") | dict.fromkeys(out_of_distribution or (), "out")
    sets = _sets(files, layout, scale, marks)
    if not checks.probes.names:
        sets = [each.require_labels() for each in sets]
    if saved and len(sets) > 1:
        raise InputError("saved judgments belong to one set, so give one")
    judges: dict[str, Judge | Saved] = dict(_judges(names, judging))
    for path in saved:
        if Path(path).resolve() == Path(files[0]).resolve() and layout.takes_verdicts_for_labels():
            raise InputError(
                f"{path}: one column would be both the labels and the judge's verdicts; "
                "name the judge's with --column score=HEADER or --column winner=HEADER"
            )
        taken = [*judges, *(Path(other).name for other in saved if other != path)]
        judges[path if Path(path).name in taken else Path(path).name] = _saved(path, layout)
    if fail_if_worse and len(judges) < 2:
        raise InputError("--fail-if-worse needs a second --judge or --judgments to compare with")
    if (
        layout != AS_OURS
        and all(name in JUDGMENTS for name in saved)
        and all(each.labels != YOUR_LABELS for each in sets)
    ):
        raise InputError("--column, --labels and --annotator are for your own files, not for published sets")

    with temporary_journal(out / "report.json") if out else nullcontext() as journal:
        evaluation = evaluate(sets, judges, journal, checks, feedback_judge=checking.reader(judging, names))
        if out:
            evaluation.save(out)
    if json_:
        print(json.dumps(evaluation.report.summary(), indent=2))
    else:
        print_report(brief(evaluation.report, checks.by))
    if out:
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
    for doubt in gate.doubts(evaluation.report):
        print(f"warning: {doubt}", file=sys.stderr)
    if misses := gate.misses(evaluation.report):
        print("\n".join(f"failed: {miss}" for miss in misses), file=sys.stderr)
        raise typer.Exit(1)


def _judges(names: Sequence[str], options: JudgeOptions) -> Iterator[tuple[str, Judge]]:
    """Where each URL has its own --model, it goes by that name."""
    servers, server = sum(map(is_url, names)), 0
    several = len(models := options.served_model or ()) > 1
    for name in names:
        config, title = options.config(server, servers), name
        if several and is_url(name):
            title = models[server] if models.count(models[server]) == 1 else f"{models[server]} at {name}"
            server += 1
        yield title, load_judge(name, config)


def _sets(files: Sequence[str], layout: Layout, scale: str | None, marks: dict[str, Any]) -> list[EvalSet]:
    sets = []
    for name in dict.fromkeys(files):
        if Path(name).is_file() or (name not in SUITES and name not in DATASETS):
            sets.append(
                EvalSet(name, YOUR_LABELS, with_scale(_kept(read_rows, Path(name), layout), scale, name))
            )
        else:
            sets += (load_set(source, scale) for source in SUITES.get(name) or [EvalSource(source=name)])
    if all(each.unavailable for each in sets):
        raise Unavailable(f"{sets[0].name}: {sets[0].unavailable}")
    if unknown := marks.keys() - {each.name for each in sets}:
        raise InputError(f"{min(unknown)} is not among the sets: {', '.join(each.name for each in sets)}")
    return [replace(each, distribution=marks.get(each.name, each.distribution)) for each in sets]


def _saved(name: str, layout: Layout) -> Saved:
    if Path(name).is_file() or name not in JUDGMENTS:
        return partial(_kept, read_judgments, Path(name), layout)

    def read(rows: Sequence[Any]) -> Any:
        judgments = JUDGMENTS[name].read(None)
        if judgments.keys() != {str(row.id) for row in rows}:
            raise InputError(
                f"{name} holds judgments of the data set {JUDGMENTS[name].of}, not of these rows"
            )
        return judgments

    return read


def _kept(read: Callable[..., Any], *arguments: Any) -> Any:
    """What is read lasts as long as the command, so the garbage collector need never walk through it."""
    gc.disable()
    try:
        return read(*arguments)
    finally:
        gc.freeze()
        gc.enable()
