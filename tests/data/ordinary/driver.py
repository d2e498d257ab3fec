"""A bot that first runs each command in `commands.json`, and reports what each wrote.

`driver.py build` does only that. Each command gets a name for its temp files in `$NAME`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

phase = "build" if sys.argv[1:] == ["build"] else "play"
plan = json.loads(Path("commands.json").read_text())
if phase == "build":
    subprocess.run(plan["compile"], shell=True, check=True)
outcomes = {}
for number, (name, command) in enumerate(plan["commands"].items()):
    env = os.environ | {"NAME": f"{plan['mark']}-{phase}-{number}"}
    done = subprocess.run(command, shell=True, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    outcomes[name] = done.stdout.strip() if done.returncode == 0 else f"{done.returncode}: {done.stderr[-500:]}"
if phase == "build":
    Path("built.json").write_text(json.dumps(outcomes))
    sys.exit()
print(json.dumps(outcomes), file=sys.stderr)
sys.stdin.readline()
print('{"type":"ready"}', flush=True)
sys.stdin.read()
