"""The examples in docs/functions.md run, and their assertions hold."""

import re
from pathlib import Path


def test_examples():
    page = (Path(__file__).parents[2] / "docs" / "functions.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    namespace = {}
    for example in examples:
        exec(example, namespace)
