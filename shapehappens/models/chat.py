"""Put a prompt through the model's own chat template, and follow its characters there."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

_MARK = "\ue000"  # for private use, so no filter of a template has a reason to change it
TODAY = datetime(2024, 7, 26)  # for templates that ask the clock; Llama's falls back on this day
_CLOCK = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")


def as_turn(tokenizer: Any, text: str, options: Mapping[str, Any]) -> str:
    """Return the text as a user's turn, with the start of the model's reply."""
    if not tokenizer.chat_template and "chat_template" not in options:
        raise ValueError("chat=True needs a tokenizer with a chat template, and this has none.")
    messages = [{"role": "user", "content": text}]
    template = tokenizer.get_chat_template(options.get("chat_template"))
    if "macro strftime_now" not in template:  # by which a user can choose another day
        template = _CLOCK.sub(lambda call: repr(TODAY.strftime(call[2])), template)
    options = {"add_generation_prompt": True, **options, "chat_template": template}
    return str(tokenizer.apply_chat_template(messages, tokenize=False, **options))


def span_in_turn(
    tokenizer: Any, text: str, span: tuple[int, int], turn: str, options: Mapping[str, Any]
) -> tuple[int, int]:
    """Return where a span of the text stands in its turn, whatever the template trims or adds."""
    start = max(span[0], len(text) - len(text.lstrip()))
    end = min(span[1], len(text.rstrip()))
    marked = _MARK.join([text[:start], text[start:end], text[end:]])
    parts = as_turn(tokenizer, marked, options).split(_MARK)
    if len(parts) != 3 or sum(map(len, parts)) != len(turn):
        raise ValueError(
            f"the chat template drops, repeats or rewrites {text[slice(*span)]!r}. Apply the "
            "template yourself, and give the span in its result."
        )
    return len(parts[0]), len(parts[0]) + len(parts[1])


def reply_opening(tokenizer: Any) -> str:
    """Return what the template writes between a user's words and the reply, if there is one."""
    with suppress(Exception):  # a template that is not in use must not stop the work
        return as_turn(tokenizer, _MARK, {}).partition(_MARK)[2]
    return ""
