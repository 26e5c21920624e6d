"""Which kind of compaction a `compact` switches on."""

import pytest
from crdtkit._profile import hello


def test_an_optional_argument_needs_a_declared_feature() -> None:
    class Unclear:
        profile: object = {"spec": "g-set"}

        def compact(self, stable: object = None) -> None:
            pass

    with pytest.raises(TypeError, match="compact has an optional argument"):
        hello(Unclear)
    for feature in ("compact", "stable-compact"):
        Unclear.profile = {"spec": "g-set", "features": [feature]}
        assert hello(Unclear)["features"] == [feature, "clock"]
