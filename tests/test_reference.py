"""docs/reference.md lists all that is public, and each name there has a complete docstring."""

import doctest
import importlib
import inspect
import re
import runpy
import warnings

import numpy as np
import pytest
from kit import EXAMPLES, ROOT

import jb_agents
import jb_env

TEXT = (ROOT / "docs/reference.md").read_text()
NAMES = runpy.run_path(str(ROOT / "docs/site/public_api.py"))["public_names"](TEXT)
GAMES = [f"jb_env.games.{n}" for n in ("jumpyball", "mario_bros", "megamania", "minesweeper")]
PACKAGES = ["jb_env", "jb_env.gamekit", "jb_env.sb3", "jb_env.testing", "jb_agents", *GAMES]
# Their examples open a window, or train several agents to the end. They are only compiled.
NOT_RUN = (
    "jb_agents.watch",
    "jb_env.edit",
    "jb_agents.train",
    "jb_agents.compare",
    "jb_agents.Learner",
)
every_name = pytest.mark.parametrize("name", NAMES, ids=lambda name: name.path)


@pytest.mark.parametrize("package", PACKAGES)
def test_the_reference_lists_every_exported_name(package):
    module = importlib.import_module(package)
    exported = [name for name in module.__all__ if not inspect.ismodule(getattr(module, name))]
    assert [name for name in exported if f"`{package}.{name}`" not in TEXT] == []


def test_the_manual_imports_only_public_names():
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *EXAMPLES.glob("*.py")]
    text = "\n".join(file.read_text() for file in [*files, *ROOT.glob("notebooks/**/*.ipynb")])
    used = {
        f"{module}.{name}"
        for module, names in re.findall(r"from (jb_[\w.]+) import ([\w, ]+)", text)
        for name in names.replace(",", " ").split()
    }
    assert len(used) > 15
    assert [name for name in used if f"`{name}`" not in TEXT and name not in PACKAGES] == []


def missing_arguments(function, text):
    names = set(inspect.signature(function).parameters) - {"self"}
    return sorted(name for name in names if not re.search(rf"^ +\**{name}: ", text, re.MULTILINE))


def check_function(function):
    text = inspect.getdoc(function) or ""
    signature = inspect.signature(function)
    assert text
    assert missing_arguments(function, text) == [], function
    # Without arguments, the first line may say what the result is.
    if signature.return_annotation is not None and set(signature.parameters) - {"self"}:
        assert "Returns:" in text, function


@every_name
def test_a_docstring_has_the_arguments_the_result_and_an_example(name):
    value, text = name.value, inspect.cleandoc(name.value.__doc__)
    examples = doctest.DocTestParser().get_examples(text)
    assert "Example:" in text
    assert [compile(example.source, name.path, "exec") for example in examples]
    if not inspect.isclass(value):
        check_function(value)
    elif "Args:" in text or issubclass(value, tuple):
        assert missing_arguments(value, text) == []
    for member in (inspect.getattr_static(value, each) for each in name.members):
        if inspect.isfunction(member):
            check_function(member)
        elif inspect.isdatadescriptor(member) or hasattr(member, "func"):
            assert member.__doc__, member


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in NAMES if n.path not in NOT_RUN], ids=lambda n: n.path)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    owners = [name.value, *(inspect.getattr_static(name.value, each) for each in name.members)]
    names = {"__name__": "example", "np": np, "jb_agents": jb_agents, "jb_env": jb_env}
    text = "\n\n".join(inspect.cleandoc(owner.__doc__ or "") for owner in owners)
    test = doctest.DocTestParser().get_doctest(text, names, name.path, None, 0)
    for example in test.examples:
        if not example.want:  # It shows no output, so any will do.
            example.want, example.options = "...", {doctest.ELLIPSIS: True}
    with warnings.catch_warnings():
        assert doctest.DocTestRunner().run(test) == (0, len(test.examples))
