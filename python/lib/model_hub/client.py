from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

from .gateway import ProviderError, exchange
from .registry import ResolvedModel, resolve

USUAL_MAX_TOKENS = 1024
USUAL_TEMPERATURE = 0.75
USUAL_CONCURRENCY = 256


class Client:
    """Without a `seed`, each repeat of a request gets one of its own. `top_k` is taken and not sent."""

    def __init__(
        self,
        resolved: ResolvedModel,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = resolved
        self.max_tokens = USUAL_MAX_TOKENS if max_tokens is None else max_tokens
        self.temperature = USUAL_TEMPERATURE if temperature is None else temperature
        self.top_p, self.top_k, self.seed = top_p, top_k, seed
        self.extra = dict(extra or {})

    def generate(self, prompt_or_messages: str | Iterable[Mapping[str, Any]], **overrides: Any) -> str | None:
        """None where the model gave no text."""
        given = prompt_or_messages
        messages = [{"role": "user", "content": given}] if isinstance(given, str) else [dict(one) for one in given]
        return self._choice("/chat/completions", overrides, messages=messages)["message"]["content"] or None

    def complete(self, prompt: str, **overrides: Any) -> str:
        """Goes on from a text, with no chat template."""
        return str(self._choice("/completions", overrides, prompt=prompt)["text"])

    def generate_batch(
        self,
        prompts: Iterable[Any],
        concurrency: int | None = None,
        return_exceptions: bool = False,
        raw: bool = False,
        **overrides: Any,
    ) -> list[str | ProviderError | None]:
        """Keeps the order of the prompts. With `return_exceptions`, a failure stands in its result's place."""
        most = concurrency or int(os.environ.get("CREATIVITYPRISM_MODEL_CONCURRENCY") or USUAL_CONCURRENCY)
        ask: Callable[..., str | None] = self.complete if raw else self.generate
        results: list[str | ProviderError | None] = []
        pool = ThreadPoolExecutor(most)
        copies: defaultdict[str, Iterator[int]] = defaultdict(count)
        try:
            for future in [
                pool.submit(ask, prompt, **overrides, teamtune_copy=next(copies[repr(prompt)]) or None)
                for prompt in prompts
            ]:
                failure = future.exception()
                results.append(failure if return_exceptions and isinstance(failure, ProviderError) else future.result())
        finally:
            # After a failure, the calls that have not started need not be paid for.
            pool.shutdown(cancel_futures=True)
        return results

    def _choice(self, path: str, overrides: Mapping[str, Any], **content: object) -> Any:
        body = {name: getattr(self, name) for name in ("max_tokens", "temperature", "top_p", "seed")}
        body.update(self.extra)
        body.update((name, value) for name, value in overrides.items() if value is not None)
        body.update(content, model=self.model.canonical, teamtune_bundle=self.model.bundle, top_k=None, stream=False)
        return exchange(path, body)["choices"][0]


def get_client(
    canonical: str, bundle: str | None = None, keys_path: object = None, *settings: Any, **named_settings: Any
) -> Client:
    """`canonical` is a name such as the adapter's $MODEL. The settings are those of `Client`."""
    return Client(resolve(canonical, bundle, keys_path), *settings, **named_settings)
