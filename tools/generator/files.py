"""Writing generated files."""
from pathlib import Path


def write_if_changed(path: Path, text: str) -> None:
    """A file keeps its time unless its text changes, so that make rebuilds little."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
