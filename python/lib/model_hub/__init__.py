"""How an external task calls a model. Every call goes through teamtune's gateway, so the task holds no key."""

from .client import Client, get_client
from .gateway import ProviderError
from .registry import (
    AliasNotFound,
    ModelNotFound,
    ResolvedModel,
    alias_for,
    list_models,
    resolve,
)

__all__ = [
    "AliasNotFound",
    "Client",
    "ModelNotFound",
    "ProviderError",
    "ResolvedModel",
    "alias_for",
    "get_client",
    "list_models",
    "resolve",
]
