from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests" / "data" / "cases"
INPUTS = ROOT / "tests" / "data" / "inputs"
TREEBANKS = ROOT / "tests" / "data" / "treebanks"
SHARED = ROOT.parent / "shared"
