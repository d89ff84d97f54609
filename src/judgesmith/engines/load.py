"""Choosing the engine for a model. Heavy libraries are imported only here, on use."""

from importlib.metadata import version
from importlib.util import find_spec

from judgesmith.engines.base import Engine, EngineConfig
from judgesmith.errors import require


def is_url(model: str) -> bool:
    return model.startswith(("http://", "https://"))


def load_engine(model: str, config: EngineConfig) -> Engine:
    """`model` is a folder, a hub name or a server's URL. Weights load at the first request."""
    if is_url(model):
        from judgesmith.engines.server import ServerEngine

        return ServerEngine(model, config)
    if config.backend == "vllm" or (
        config.backend == "auto" and not (config.device or config.cache_gib) and _has_vllm_for_gpus()
    ):
        require("vllm", "vllm")
        from judgesmith.engines.vllm import VllmEngine

        return VllmEngine(model, config)
    require("train", "torch", "transformers")
    from judgesmith.engines.transformers import TransformersEngine

    return TransformersEngine(model, config)


def _has_vllm_for_gpus() -> bool:
    """On a CPU the transformers engine is the faster one."""
    return bool(find_spec("vllm")) and not version("vllm").endswith("+cpu")
