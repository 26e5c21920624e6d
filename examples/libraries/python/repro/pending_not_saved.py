"""pycrdt alone: a saved document leaves out an update that waits for an earlier one.

Its docs promise no more, so this is a limit, not a fault. Yjs saves such updates.
"""

from typing import Any

from pycrdt import Doc, Map

a, b, restarted = (Doc[Any]({"root": Map()}) for _ in range(3))
updates: list[bytes] = []
a.observe(lambda event: updates.append(event.update))
a["root"]["k"] = 1
a["root"]["k"] = 2

b.apply_update(updates[1])
restarted.apply_update(b.get_update())
b.apply_update(updates[0])
restarted.apply_update(updates[0])

assert b["root"]["k"] == 2
assert restarted["root"]["k"] == 1
