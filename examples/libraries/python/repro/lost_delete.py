"""pycrdt 0.12.50 alone: a delete is lost next to a deleted sub-map."""

from typing import Any

from pycrdt import Doc, Map

a: Doc[Any] = Doc({"root": Map()}, client_id=1)
b: Doc[Any] = Doc({"root": Map()}, client_id=2)

a["root"]["sub"] = Map()
b.apply_update(a.get_update())
b["root"]["sub"]["x"] = 1
a.apply_update(b.get_update())
b["root"]["key"] = 2
del b["root"]["sub"]
a.apply_update(b.get_update())
del a["root"]["key"]
b.apply_update(a.get_update())

assert a["root"].to_py() == {}
assert b["root"].to_py() == {"key": 2}  # should be {}
