"""The example set, as an adapter that starts a process which would outlive it.

usage: with_a_child.py WORD, where WORD goes on the command line of the child
"""

import runpy
import subprocess
import sys

child = subprocess.Popen(
    [
        sys.executable,
        "-c",
        "import time; print(flush=True); time.sleep(600)",
        f"{sys.argv[1]}-child",
    ],
    stdin=subprocess.DEVNULL,
    stdout=subprocess.PIPE,
)
if not (child.stdout and child.stdout.readline()):
    sys.exit("the child did not start")
runpy.run_path("my_set.py", run_name="__main__")
