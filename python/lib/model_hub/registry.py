from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from .gateway import address, exchange


class ModelNotFound(KeyError):
    """The name is not a canonical one."""


class AliasNotFound(KeyError):
    """The model has no such alias."""


@dataclass
class ResolvedModel:
    """`base_url` and `api_key` lead to the gateway, which speaks OpenAI's API for every provider."""

    canonical: str
    type: str
    provider: str
    model_id: str
    base_url: str
    api_key: str = field(repr=False)
    aliases: dict[str, str]
    hf_id: str | None = None
    serving: Any = field(default_factory=dict)
    bundle: str | None = None
    wire: str = "openai"

    @property
    def is_open(self) -> bool:
        return self.type == "open"


def resolve(canonical: str, bundle: str | None = None, keys_path: object = None) -> ResolvedModel:
    """`keys_path` is taken and not used: only teamtune reads keys."""
    query = {"name": canonical} if bundle is None else {"name": canonical, "bundle": bundle}
    facts = exchange(f"/registry?{urlencode(query)}")
    if "fault" in facts:
        raise (AliasNotFound if facts["fault"] == "alias" else ModelNotFound)(facts["message"])
    url, token = address()
    return ResolvedModel(**facts, base_url=url, api_key=token, bundle=bundle)


def alias_for(canonical: str, bundle: str) -> str:
    aliases = resolve(canonical).aliases
    if bundle not in aliases:
        raise AliasNotFound(f"{canonical} has no alias {bundle}. Add it to registry/models.yaml.")
    return aliases[bundle]


def list_models() -> list[str]:
    return list(exchange("/registry")["names"])
