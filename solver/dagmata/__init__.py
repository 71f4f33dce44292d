"""DAG automata and regular tree grammars. The public names are listed in ``__init__.pyi``."""

import lazy_loader

from dagmata.core.notebook import Pictured

# Each name loads its module on first use, so a small query never waits for z3 or numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _notebook_svg(subject: object) -> str | None:
    from dagmata.draw.pictures import notebook_svg

    return notebook_svg(subject)


Pictured.renderer = _notebook_svg
