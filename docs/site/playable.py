"""A Sphinx extension that puts a playable game where a page has `<!-- play ID -->`."""

import re

import jb_agents

# The repository shows an animation just before the mark, and the game takes its place.
MARK = re.compile(r"(?:!\[.*\]\(\S+\.gif\)\n)?<!-- play (\S+) -->")
# The repository's own copy would be offered as a download, so the link leads to the site's.
STORED = re.compile(r"\[([^\[\]]+)\]\(docs/(play/\S+\.html)\)")


def embed(app, name, source):
    def replace(mark):
        page = jb_agents.share(mark[1], agents=["ppo"])
        (app.outdir / "play").mkdir(parents=True, exist_ok=True)
        page.save(app.outdir / "play" / f"{mark[1]}.html")
        link = f"{'../' * name.count('/')}play/{mark[1]}.html"
        return (
            f'<div class="playable"><iframe src="{link}" title="Play {mark[1]}"></iframe>'
            f'<a href="{link}">Open the game in a page of its own</a></div>\n'
        )

    source[0] = STORED.sub(r'<a href="\2">\1</a>', MARK.sub(replace, source[0]))


def setup(app):
    app.connect("source-read", embed)
    return {"parallel_read_safe": True}
