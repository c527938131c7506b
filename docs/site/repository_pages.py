"""A Sphinx extension that turns the repository's plain Markdown into a site."""

import inspect
import json
import os
import re
import shutil
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert
from public_api import ITEM, PublicName
from sphinx.ext.autodoc.mock import mock

ROOT = Path(__file__).parents[2]
LINK = re.compile(r"\[([^\[\]]+)\]\(([^():#]+)\)")


def pages_in(path):
    """The page at a path, or those of a folder, with its README first."""
    if not path.is_dir():
        return [path]
    return [*path.glob("README.md"), *sorted(path.glob("*.ipynb"))]


def navigation(readme):
    """A table of contents for each heading under the README's "Manual", from its links."""
    trees, seen = [], set()
    for section in readme.partition("\n## Manual\n")[2].split("\n### ")[1:]:
        rows = "".join(line for line in section.splitlines() if line.startswith("|"))
        pages = [page for _, link in LINK.findall(rows) for page in pages_in(ROOT / link)]
        names = [str(p.relative_to(ROOT)) for p in dict.fromkeys(pages) if p not in seen]
        seen.update(pages)
        options = f":hidden:\n:caption: {section.splitlines()[0]}"
        trees.append("\n".join(["```{toctree}", options, "", *names, "```"]))
    return "\n\n".join(trees)


def without_folder_links(text, folder):
    """A site has no folder listings, so such a link leads to the folder's first page, if any."""

    def replace(link):
        if not (folder / link[2]).is_dir():
            return link[0]
        pages = pages_in(folder / link[2])
        return f"[{link[1]}]({os.path.relpath(pages[0], folder)})" if pages else f"`{link[1]}`"

    return LINK.sub(replace, text)


def autodoc(item):
    """The directives that show a public name's docstring, and those of its members."""
    name = PublicName.of(item)
    value, (module, _, short) = name.value, name.path.rpartition(".")
    if not inspect.isclass(value):
        lines = [f".. autofunction:: {short}"]
    else:
        # Users never construct a result, so its constructor's arguments are left out.
        has_arguments = "Args:" in value.__doc__ or issubclass(value, tuple)
        lines = [f".. autoclass:: {short}{'' if has_arguments else '()'}", ""]
        for member in name.members:
            found = inspect.getattr_static(value, member)
            is_property = isinstance(found, property) or hasattr(found, "func")
            kind = "method" if callable(found) else "property" if is_property else "attribute"
            lines.append(f"   .. auto{kind}:: {member}")
    return "\n".join(["", "```{eval-rst}", f".. currentmodule:: {module}", "", *lines, "```"])


def for_readers(notebook, name):
    """A notebook with a download under its introduction, and its helper cells folded."""
    for cell in notebook["cells"]:
        tags = cell["metadata"].setdefault("tags", [])
        if "install" in tags or cell["metadata"].get("jupyter", {}).get("source_hidden"):
            tags.append("hide-input")
    how = f' After `pip install ".[notebooks]"` in the jb_env folder, type `jupyter lab {name}`.'
    how *= "jupyter lab" not in "".join(notebook["cells"][0]["source"])
    download = f"```{{tip}}\n{{download}}`Download this notebook <{name}>` to run it.{how}\n```"
    cell = {"cell_type": "markdown", "id": "download", "metadata": {}, "source": download}
    notebook["cells"].insert(1, cell)
    return notebook


def adapt_page(app, name, source):
    text = source[0]
    if name == "README":
        text += "\n\n" + navigation(text)
    elif (file := Path(app.env.doc2path(name))).suffix == ".ipynb":
        text = json.dumps(for_readers(json.loads(text), file.name), indent=1)
    elif name == "docs/levels":  # A search finds only pages that have all of its words.
        text += "\n```{eval-rst}\n.. meta::\n   :keywords: create, design, build\n```\n"
    elif name == "docs/reference":
        with mock(app.config.autodoc_mock_imports):
            text = ITEM.sub(autodoc, text)
    source[0] = without_folder_links(text, (ROOT / name).parent)


def link_to_class(app, env, node, content):
    """Let a docstring link to a class of another module by its short name, if that is unique."""
    if node["refdomain"] == "py":
        node["refspecific"], domain = True, env.get_domain("py")
        if len(domain.find_obj(env, "", None, node["reftarget"], "class", 1)) == 1:
            page, target = node["refdoc"], node["reftarget"]
            return domain.resolve_xref(env, page, app.builder, "class", target, node, content)
    return None


def write_math(writer, node):
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    math = convert(node.astext(), display=display)
    writer.body.append(f'<div class="formula">{math}</div>' if display == "block" else math)
    raise nodes.SkipNode


def write_index(app, error):
    if not error:
        shutil.copyfile(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", adapt_page)
    app.connect("missing-reference", link_to_class)
    app.connect("build-finished", write_index)
    app.add_html_math_renderer("mathml", (write_math, None), (write_math, None))
    return {"parallel_read_safe": True}
