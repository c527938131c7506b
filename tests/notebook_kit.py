"""Running the notebooks. `python tests/notebook_kit.py [FILE ...]` renews their stored outputs."""

import base64
import io
import re
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

FOLDER = Path(__file__).parent.parent / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb")) + sorted(FOLDER.glob("course/*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def read(path):
    return nbformat.read(path, as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def execute(notebook, folder, **options):
    """Run all cells in a folder. Widgets need a kernel, so only their still pictures are kept."""
    NotebookClient(
        notebook,
        resources={"metadata": {"path": folder}},
        store_widget_state=False,
        record_timing=False,
        coalesce_streams=True,
    ).execute(**options)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [each for each in cell.outputs if WIDGET not in each.get("data", {})]


def _shrink(output):
    if output.get("name") == "stderr":  # A warning begins with the path of the cell's file.
        output.text = re.sub(r"(?m)^\S+\.py:\d+: (.*\n)(  .*\n)?", r"\1", output.text)
    data = output.get("data", {})
    if "image/png" in data:
        data.pop("image/jpeg", None)
        picture = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).convert("RGB")
        packed = io.BytesIO()
        picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(packed, "PNG", optimize=True)
        data["image/png"] = base64.b64encode(packed.getvalue()).decode()


def renew(path):
    notebook = read(path)
    with tempfile.TemporaryDirectory() as folder:
        execute(notebook, folder)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            _shrink(output)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for each in sys.argv[1:] or NOTEBOOKS:
        renew(each)
