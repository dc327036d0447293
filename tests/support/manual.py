"""The examples in the manual, for tests that follow them."""

import re
from typing import Any

import yaml

from tests.support.site import ROOT


def example(page: str, language: str, words: str) -> str:
    """The one fenced block that has those words."""
    text = (ROOT / "docs" / page).read_text()
    (block,) = [each for each in re.findall(f"(?ms)^```{language}\n(.*?)^```", text)
                if words in each]
    return str(block)


def recipe(page: str, words: str) -> Any:
    return yaml.safe_load(example(page, "yaml", words))
