#!/bin/bash
# Times gpuprobe-compare --outliers on clusters made from one real snapshot, with 0.5% of noise on
# every measurement and one slow device. Needs python3 and gpuprobe-compare on the PATH.
#
#   tests/peers/outliers.sh [SNAPSHOT]
set -euo pipefail

exec python3 - "${1:-$(dirname "$0")/../data/h200-profile.json}" <<'PYTHON'
import json, os, random, re, subprocess, sys, tempfile, time, uuid

with open(sys.argv[1], encoding="utf-8") as file:
    real = json.load(file)


def node(name, devices):
    """A node's snapshot, with a mark in place of each value that varies."""
    def vary(value):
        if isinstance(value, dict):
            return {key: vary(inner) for key, inner in value.items()}
        return f"<{value!r}>" if isinstance(value, float) else value

    device = real["devices"][0]
    system = dict(real["system"], host={"name": name}, device_count=devices)
    return dict(real, system=system, devices=[
        dict(device, index=index, uuid="<uuid>", bench=vary(device["bench"]))
        for index in range(devices)])


def write(folder, total, devices, indent):
    text = json.dumps(node("<host>", devices), indent=indent,
                      separators=(",", ": " if indent else ":"))
    parts = re.split(r'"<([^"]*)>"', text)
    slow = repr(real["devices"][0]["bench"]["memory"]["read"]["rate"])
    paths = set()
    for number in range(total // devices):
        def fill(mark):
            if mark in ("host", "uuid"):
                return f'"node{number}"' if mark == "host" else f'"GPU-{uuid.uuid4()}"'
            factor = 0.8 if number == 7 and mark == slow else 1
            return repr(float(mark) * factor * random.gauss(1, 0.005))

        path = os.path.join(folder, f"{number}.json" if indent else "all.jsonl")
        paths.add(path)
        with open(path, "a", encoding="utf-8") as file:
            print("".join(fill(part) if i % 2 else part for i, part in enumerate(parts)), file=file)
    return sorted(paths)


def run(paths):
    start = time.monotonic()
    with subprocess.Popen(["gpuprobe-compare", "--outliers", "--json", *paths],
                          stdout=subprocess.PIPE) as process:
        findings = json.load(process.stdout)["findings"]
        usage = os.wait4(process.pid, 0)[2]
    named = {finding["host"] for finding in findings if finding["severity"] != "ok"}
    assert named == {"node7"}, named
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


random.seed(1)
print("devices  a node  input         MB  wall s  CPU s  MiB")
for total, devices, indent in [(10000, 8, None), (20000, 8, None), (10000, 1, None), (10000, 8, 2)]:
    with tempfile.TemporaryDirectory() as folder:
        paths = write(folder, total, devices, indent)
        size = sum(map(os.path.getsize, paths)) / 1e6
        wall, cpu, memory = run(paths)
        print(f"{total:7} {devices:7}  {'a file each' if indent else 'JSON Lines':11} {size:4.0f}"
              f" {wall:7.2f} {cpu:6.2f} {memory:4.0f}", flush=True)
PYTHON
