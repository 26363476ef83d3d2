"""Says when a library that is slow to load has become worth it. A short scan never loads one."""

import sys


class SlowImport:
    def __init__(self, module: str, pays_after: int) -> None:
        """`pays_after` is about as much work as takes, without the library, the time that loading it does."""
        self._module, self._work_left = module, pays_after

    def pays(self, work: int) -> bool:
        """Call it before each piece of work that the library would speed up."""
        self._work_left -= work
        return self._work_left < 0 or self._module in sys.modules
