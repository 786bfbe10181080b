"""Training is killed, and its disk fails, and nothing is lost."""

import json
import sys

import pytest

from cardenvs.train import train
from tests.helpers import CJ, TINY, isolated, python, weights

SETTINGS = TINY | {"check_every": 256, "episode": "hand"}

# Each victim is forked from one warm process, which spares it several seconds of imports.
# It dies at a counted write or call, so how far the run gets does not depend on the clock.
KILLS = f"""
import itertools, os, random, signal, sys
from pathlib import Path
from cardenvs import agents
from cardenvs.train import train

def die_in_write(number):
    sync, writes = os.fsync, itertools.count()
    def sync_or_die(file):
        if next(writes) == number:
            os.ftruncate(file, os.fstat(file).st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)
        sync(file)
    os.fsync = sync_or_die

def die_at_call(number):
    calls = itertools.count()
    def count_or_die(frame, event, function):
        if event == "c_call" and next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(count_or_die)
    return calls


train({CJ!r}, "warm", steps=1, **{SETTINGS})
calls = die_at_call(None)
train({CJ!r}, "counted", steps=512, **{SETTINGS})
sys.setprofile(None)
span, draws, run = next(calls), random.Random(0), Path("run")
for kill in range(60):
    write, share = draws.randrange(10), draws.random()
    if kill < 12:  # These fall before there is a policy.
        write, share = kill // 2, kill / 200
    if not (victim := os.fork()):
        try:
            if kill % 2:
                die_at_call(int(share * span))
            else:
                die_in_write(write)
            train({CJ!r}, run, resume=run.exists(), steps=10**6, **{SETTINGS})
        finally:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    assert os.waitpid(victim, 0)[1] == signal.SIGKILL
    if (run / "policy.json").exists():
        agents.load(run, {CJ!r}, episode="hand")
"""


@pytest.mark.slow
def test_sixty_kills_half_of_them_in_the_middle_of_a_write_change_nothing(tmp_path):
    python("-c", KILLS, cwd=tmp_path)
    steps = json.loads((tmp_path / "run" / "policy.json").read_text())["steps"] + 1024
    assert steps > 3000
    train(CJ, tmp_path / "run", resume=True, steps=steps, progress=False)
    train(CJ, tmp_path / "straight", steps=steps, **SETTINGS | {"check_every": 10**6})
    assert weights(tmp_path / "run") == weights(tmp_path / "straight")


DISK = f"""
import os, subprocess
from cardenvs.train import train

def attempt(steps):
    try:
        print(train({CJ!r}, "disk/run", resume=True, steps=steps, progress=False).curve[-1].steps)
    except OSError as error:
        print(error)

def remount(how):
    subprocess.run(["mount", "-o", "remount," + how, "disk"], check=True)

subprocess.run("mkdir disk && mount -t tmpfs -o size=2m none disk", shell=True, check=True)
train({CJ!r}, "disk/run", steps=256, **{SETTINGS})
for spare in (0, 8192, 32768):
    with open("disk/filler", "wb") as filler:
        room = os.statvfs("disk")
        filler.write(bytes(room.f_bavail * room.f_frsize - spare))
    attempt(10**6)
    os.remove("disk/filler")
remount("ro")
attempt(10**6)
remount("rw")
attempt(512)
"""


def test_a_full_or_read_only_disk_is_named_and_the_run_goes_on_afterwards(tmp_path):
    done = isolated(["unshare", "-rm", sys.executable, "-c", DISK], cwd=tmp_path)
    *full, read_only, resumed = done.stdout.splitlines()
    assert all("No space left on device: 'disk/run/" in line for line in full), full
    assert "Read-only file system" in read_only
    assert "disk/run" in read_only
    assert (resumed, done.stderr) == ("512", "")
