from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests" / "data" / "cases"
INPUTS = ROOT / "tests" / "data" / "inputs"
SHARED = ROOT.parent / "shared"
