"""A crdtkit adapter: one JSON request per line in, one JSON reply per line out.

Run it with:  crdtkit run --adapter 'python3 adapter.py'
Stdout carries the protocol, so print your own messages to stderr.
"""

import json
import sys
from typing import Any
