"""PropBank's frames, as they are published.

Some of the files are not well-formed XML, so the two tags that matter are picked out without a
parser. That is also quick enough to read them all afresh each time.
"""

import re
from html import unescape
from pathlib import Path

from dagmata.core.errors import InputError
from dagmata.dags.labels import composed
from dagmata.formats.files import FilePath, open_bytes
from dagmata.rules.view import Frames

_BESIDE_THE_FOLDER = "AMR-UMR-91-rolesets.xml"
_TAG = re.compile(rb"""<role(set)?\s((?:[^<>"']++|"[^"]*+"|'[^']*+')*+)>""")
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")


def read_frames(folder: FilePath) -> Frames:
    """Read every ``.xml`` file in and below a folder: the repository, or its ``frames``.

    The roleset ``go_on.15`` is the frame ``go-on-15``. One that is defined twice has all the roles.
    """
    root = Path(folder)
    if not root.is_dir():
        advice = "unpack it, and name the folder" if root.exists() else "there is no such folder"
        raise InputError(f"cannot read the frames: {advice}", str(folder))
    files = sorted(map(str, root.rglob("*.xml")))
    beside = root.resolve().with_name(_BESIDE_THE_FOLDER) if root.resolve().name else None
    if files and beside and beside.is_file():
        files.append(str(beside))
    frames: dict[str, dict[str, str]] = {}
    for file in files:
        with open_bytes(file) as stream:
            data = stream.read()
        roles: dict[str, str] = {}
        for is_roleset, text in _TAG.findall(_COMMENT.sub(b"", data)):
            found = _ATTRIBUTE.findall(text.decode(errors="replace"))
            attributes = {key: unescape(double or single) for key, double, single in found}
            if is_roleset:
                name = composed(attributes.get("id", "")).replace("_", "-").replace(".", "-")
                roles = frames.setdefault(name, {})
            elif attributes.get("n", "").isdecimal():
                roles.setdefault(f":ARG{attributes['n']}", attributes.get("descr", "").strip())
    if not frames:
        raise InputError("no .xml file in this folder has a PropBank roleset", str(folder))
    return frames
