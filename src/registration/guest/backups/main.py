"""Writes a master's scheduled backups. It needs only Python's own library, which cloud-init has brought, and age.

take        backs up if the store has nothing of this period, and it is this master's turn
take-now    backs up in any case, and deletes no older one
list        prints the store's names, this stack's series, and why this master's last try failed
defragment  frees the unused space of this master's etcd, if that pays
"""

import calendar
import fcntl
import hashlib
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import BinaryIO, List, Optional

import etcd
from stores import Failure, Store, digest_of, open_store

HERE = Path(__file__).parent
SETTINGS = json.loads((HERE / "settings.json").read_text())
MARKS = Path("/etc/drover/applied")
WORK = Path("/var/lib/drover/backups")
LAST_ERROR = WORK / "last-error"
TIME = "%Y%m%dT%H%M%SZ"


def run(*argv: str, stdin: Optional[bytes] = None, **variables: str) -> bytes:
    done = subprocess.run(argv, input=stdin, capture_output=True, env={**os.environ, **variables}, check=False)
    if done.returncode != 0:
        raise Failure(f"{' '.join(argv[:2])} failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return done.stdout


def serves() -> bool:
    """A master that has no quorum, or not the cluster's data, must not fill the store and have good backups pruned."""
    check = subprocess.run(["bash", str(HERE / "may-serve.sh")], capture_output=True, check=False)
    return check.returncode == 0 and (MARKS / "data").exists()


def own_backups(store: Store) -> List[str]:
    pattern = rf"{re.escape(SETTINGS['cluster'])}-\d{{8}}T\d{{6}}Z-{SETTINGS['series']}\.tar\.gz\.age"
    return sorted(name for name in store.names() if re.fullmatch(pattern, name))


def period_of(name: str) -> int:
    return calendar.timegm(time.strptime(name.split("-")[-2], TIME)) // SETTINGS["every"]


def check_snapshot(snapshot: BinaryIO, size: int) -> None:
    """etcd ends a snapshot with the SHA-256 of all that comes before."""
    found, left = hashlib.sha256(), size - 32
    while left > 0:
        chunk = snapshot.read(min(left, 1 << 20))
        found.update(chunk)
        left -= len(chunk)
    if found.digest() != snapshot.read():
        raise Failure("etcd's snapshot does not match the SHA-256 at its end")


def write_archive(target: Path, now: float) -> None:
    manifest = {
        "format": SETTINGS["format"],
        "cluster": SETTINGS["cluster"],
        "kubernetesVersion": (MARKS / "version").read_text().strip(),
        "createdAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now)),
    }
    run("bash", str(HERE / "backup.sh"), TARGET=str(target), MANIFEST=json.dumps(manifest))
    with tarfile.open(target) as archive:
        member = archive.getmember("snapshot.db")
        check_snapshot(archive.extractfile(member), member.size)


def seal(plain: Path, sealed: Path) -> None:
    """It is also sealed to a key that never leaves this process's memory, so that it can be read back once."""
    throwaway = run("age-keygen")
    recipients = [*SETTINGS["recipients"], run("age-keygen", "-y", stdin=throwaway).decode().strip()]
    run("age", *(f"--recipient={each}" for each in recipients), f"--output={sealed}", str(plain))
    opened = plain.with_suffix(".opened")
    run("age", "--decrypt", "--identity=-", f"--output={opened}", str(sealed), stdin=throwaway)
    with plain.open("rb") as before, opened.open("rb") as after:
        if digest_of(before) != digest_of(after):
            raise Failure("the encrypted backup does not open to what was sealed")


def take(is_scheduled: bool) -> None:
    if not serves():
        raise Failure("its API server is not ready, or does not have the cluster's data")
    store, now = open_store(SETTINGS["store"]), time.time()
    period, since_start = divmod(int(now), SETTINGS["every"])
    has_one = any(period_of(name) == period for name in own_backups(store))
    is_my_turn = since_start >= SETTINGS["grace"] or etcd.is_leader()
    if is_scheduled and (has_one or not is_my_turn):
        return
    name = f"{SETTINGS['cluster']}-{time.strftime(TIME, time.gmtime(now))}-{SETTINGS['series']}.tar.gz.age"
    with tempfile.TemporaryDirectory(prefix="scheduled-", dir=WORK) as work:
        plain, sealed = Path(work, "backup.tar.gz"), Path(work, name)
        write_archive(plain, now)
        seal(plain, sealed)
        store.put(name, sealed)
    for old in own_backups(store)[: -SETTINGS["keep"]] if is_scheduled else []:
        if old != name:
            store.delete(old)
    print(f"wrote {name}")


def main(command: str) -> None:
    os.umask(0o077)
    WORK.mkdir(parents=True, exist_ok=True)
    if command == "list":
        failure = LAST_ERROR.read_text() if LAST_ERROR.exists() else None
        names = open_store(SETTINGS["store"]).names()
        print(json.dumps({"names": names, "series": SETTINGS["series"], "failure": failure}))
        return
    with open("/run/drover-backup.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if command == "defragment":
            if serves():
                etcd.defragment_if_it_pays()
            return
        # A try that was killed has left its plain archive.
        run("find", str(WORK), "-maxdepth", "1", "-name", "scheduled-*", "-exec", "rm", "-r", "{}", "+")
        try:
            take(is_scheduled=command == "take")
        except (Failure, OSError) as error:
            LAST_ERROR.write_text(str(error))
            raise
        LAST_ERROR.unlink(missing_ok=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except (Failure, OSError) as error:
        sys.exit(str(error))
