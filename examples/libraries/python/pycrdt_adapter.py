"""pycrdt, the Python binding of Yrs. Usage: python pycrdt_adapter.py map|nested [causal-delta]

The feature `causal-delta` takes the place of `delta`. `map` numbers its clients as ../node/yjs.js
does, so `crdtkit diff` can compare the two.
"""

import sys
from typing import Any

import crdtkit
from pycrdt import Doc, Map

if sys.argv[1:] not in (["map"], ["nested"], ["map", "causal-delta"], ["nested", "causal-delta"]):
    sys.exit(__doc__)
IS_CAUSAL = "causal-delta" in sys.argv
FEATURES: list[crdtkit.Feature] = ["load", "causal-delta" if IS_CAUSAL else "delta"]
PROFILES = {
    "map": crdtkit.Profile(name="pycrdt Map", spec="register-map", features=[*FEATURES, "scalars"]),
    "nested": crdtkit.Profile(
        name="pycrdt nested Maps",
        spec="custom",
        features=FEATURES,
        updates=[
            {"action": action, "key": key}
            for action in ("put", "delete", "put-map", "put-inside", "delete-inside")
            for key in ("a", "b")
        ],
    ),
}
NO_CHANGE = Doc[Any]().get_update()


class Replica:
    """A document with one root map."""

    profile = PROFILES[sys.argv[1]]

    def __init__(self, replica: str) -> None:
        self.doc: Doc[Any] = Doc(client_id=int(replica[1:]))
        self.root: Map[Any] = self.doc.get("root", type=Map)
        # A saved document leaves out an update that waits for an earlier one
        # (repro/pending_not_saved.py), so the deltas that may have come early are saved beside it.
        self.received: dict[bytes, None] = {}

    def update(self, update: dict[str, Any]) -> crdtkit.Outcome:
        deltas = [NO_CHANGE]
        subscription = self.doc.observe(lambda event: deltas.append(event.update))
        with self.doc.transaction():
            self._edit(update)
        self.doc.unobserve(subscription)
        return {"delta": deltas[-1]}

    def _edit(self, update: dict[str, Any]) -> None:
        action, key = update["action"], update["key"]
        target: Any = self.root
        if action.endswith("-inside"):
            action, key, target = action.removesuffix("-inside"), "x", target.get(key)
            if not isinstance(target, Map):
                return
        if action == "put":
            target[key] = update["value"] if "value" in update else update["serial"]
        elif action == "put-map":
            target[key] = Map()
        elif key in target:
            del target[key]

    def read(self) -> object:
        return self.root.to_py()

    def save(self) -> list[bytes]:
        return [self.doc.get_update(), *self.received]

    def merge(self, state: list[bytes]) -> None:
        self.doc.apply_update(state[0])
        for delta in state[1:]:
            if delta not in self.received:
                self.merge_delta(delta)

    def merge_delta(self, delta: bytes) -> None:
        self.doc.apply_update(delta)
        if not IS_CAUSAL:
            self.received[delta] = None


crdtkit.serve(Replica)
