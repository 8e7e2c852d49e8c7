"""Let coverage steer one target: `python -m tests.fuzz.guided test_text.test_terms -max_total_time=60`.

It needs atheris, and a target that takes no fixture. Further arguments are libFuzzer's.
"""

import sys
from importlib import import_module

import atheris

if __name__ == "__main__":
    module, _, name = sys.argv.pop(1).partition(".")
    with atheris.instrument_imports(include=["cairn"]):
        target = getattr(import_module(f"tests.fuzz.{module}"), name)
    # Hypothesis makes nothing of the short inputs with which libFuzzer would begin.
    atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=2048", *sys.argv[1:]], target.hypothesis.fuzz_one_input)
    atheris.Fuzz()
