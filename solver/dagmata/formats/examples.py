"""The example files that are installed with the package."""

from importlib.resources import files
from pathlib import Path

from dagmata.core.errors import InputError
from dagmata.formats.files import FilePath, make_folder, write_text


def copy_examples(folder: FilePath = "examples") -> list[Path]:
    """Copy the examples into a folder and list them. A file that was changed is not overwritten."""
    sources = sorted(files("dagmata_examples").iterdir(), key=lambda source: source.name)
    texts = {Path(folder, s.name): s.read_text(encoding="utf-8") for s in sources if s.is_file()}
    for target, text in texts.items():
        if target.exists() and (target.is_dir() or target.read_bytes() != text.encode()):
            raise InputError("this differs from the example; choose another folder", str(target))
    make_folder(folder)
    for target, text in texts.items():
        write_text(target, text)
    return list(texts)
