"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import Annotated, Any, Literal

import typer
from pydantic import ValidationError

from judgesmith.config import overridden
from judgesmith.errors import InputError, explain
from judgesmith.judges import JudgeConfig

JUDGE = (
    "A checkpoint folder, a hub name, a server's URL, "
    "or a baseline: length, random, rouge, bleu, perplexity:MODEL."
)
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def option(panel: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass, whose fields become its options."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def gather(**values: Any) -> None:
        built = {
            name: groups[name](**{key: values.pop(key) for key in keys}) for name, keys in members.items()
        }
        command(**values, **built)

    flat = [each for name, each in own.items() if name not in groups]
    flat += [each for parameters in members.values() for each in parameters.values()]
    gather.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])  # type: ignore[attr-defined]
    gather.__annotations__ = {each.name: each.annotation for each in flat}
    return gather


_DEFAULTS = JudgeConfig()


@dataclass(frozen=True)
class JudgeOptions:
    """Each field is the JudgeConfig field of its name."""

    served_model: Annotated[
        list[str] | None, option("Judge", "The model to ask a server for; or one for each URL.", "--model")
    ] = None
    format: Annotated[str | None, option("Judge", "The folder of the trained judge that a server holds.")] = (
        None
    )
    template: Annotated[
        str | None, option("Judge", "A file that holds your own prompt, or 'prometheus'.", metavar="FILE")
    ] = None
    verdict_pattern: Annotated[
        str | None, option("Judge", "Finds the template's verdict; the last match counts.", metavar="REGEX")
    ] = None
    mode: Annotated[
        Literal["pairwise", "direct"], option("Judge", "Compare a pair, or grade each response.")
    ] = "pairwise"
    swap: Annotated[bool, option("Judge", "Judge each pair in both orders.")] = True
    ties: Annotated[
        bool | None,
        option(
            "Judge",
            "Let a prompted model answer 'tie', as one behind a URL may by default.",
            "--ties/--no-ties",
        ),
    ] = None
    votes: Annotated[int, option("Judge", "Sample this many verdicts and take the majority.")] = 1
    temperature: Annotated[float | None, option("Judge", "By default 0, or 0.7 with votes.")] = None
    max_tokens: Annotated[int, option("Judge", "The most that the judge may write for a case.")] = (
        _DEFAULTS.max_tokens
    )
    concurrency: Annotated[int, option("Judge", "Requests to a server at once.")] = _DEFAULTS.concurrency
    backend: Annotated[
        Literal["auto", "vllm", "transformers"], option("Judge", "What runs a local model.")
    ] = "auto"
    dtype: Annotated[
        Literal["auto", "bfloat16", "float32"], option("Judge", "A local model's precision.")
    ] = "auto"
    device: Annotated[str | None, option("Judge", "Where transformers runs it, such as cuda:1 or cpu.")] = (
        None
    )
    cache_gib: Annotated[float | None, option("Judge", "Memory for transformers' prefix cache.")] = None
    vllm: Annotated[
        list[str] | None,
        option("Judge", "An argument of vllm.LLM, such as tensor_parallel_size=2.", metavar="KEY=VALUE"),
    ] = None

    def config(self, server: int = 0, servers: int = 1) -> JudgeConfig:
        """For one of the judges that are given as URLs."""
        models = self.served_model or []
        if len(models) > 1 and len(models) != servers:
            raise InputError("give --model once, or once for each --judge that is a URL")
        values = vars(self) | {"served_model": models[server % len(models)] if models else None}
        values["vllm"] = overridden({}, self.vllm or ())
        try:
            return JudgeConfig(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise InputError(explain(error)) from None


Scale = Annotated[str | None, option("File", "For rows whose rubric has no levels: 1-10, say, or pass-fail.")]
