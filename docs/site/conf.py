"""The settings of the manual's site, which `make docs` builds with Sphinx.

The sources are the README, docs/ and the notebooks, as they stand in the repository. They hold no
Sphinx directives, so that they read well there too. `repository_pages` adds those.
"""

import sys
from pathlib import Path

import jb_env

sys.path.append(str(Path(__file__).parent))

project, release, copyright = "jb_env", jb_env.__version__, "The jb_env authors"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "playable",
    "repository_pages",
]

root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "notebooks/**.md",
    "notebooks/**.ipynb",
]
exclude_patterns = [".*", "**/.*", "build", "runs", "tests"]

myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 4
smartquotes_action = "D"  # Quotes stay straight, as they are often part of a Python value.

nb_render_markdown_format = "myst"  # The default would show a comparison's table as plain text.
nb_execution_mode = "off"
nb_merge_streams = True
nb_code_prompt_show, nb_code_prompt_hide = "Show the setup code", "Hide the setup code"
# A widget needs a running kernel, so the site shows the picture that the notebook stored for it.
nb_ipywidgets_js = {}
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
autodoc_mock_imports = ["sb3_contrib", "stable_baselines3", "torch"]  # The site needs no torch.
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"jb_env {release}"
html_math_renderer = "mathml"  # Browsers draw it themselves, so no script is loaded for it.
html_static_path = ["static"]
html_css_files, html_js_files = ["site.css"], ["site.js"]
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_copy_source = html_show_sphinx = False
html_theme_options = {"top_of_page_buttons": []}
