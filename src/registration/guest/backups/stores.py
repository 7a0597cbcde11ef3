"""The places that backups are written to. `put` leaves nothing under the name unless it reads back whole."""

import hashlib
import hmac
import ipaddress
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import BinaryIO, Dict, List, Optional, Union
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener
from xml.etree import ElementTree


class Failure(Exception):
    """Its message is for the operator."""


def digest_of(stream: BinaryIO) -> str:
    found = hashlib.sha256()
    for chunk in iter(lambda: stream.read(1 << 20), b""):
        found.update(chunk)
    return found.hexdigest()


class Folder:
    def __init__(self, path: str) -> None:
        self.path = Path(path)

    def names(self) -> List[str]:
        return os.listdir(self.path)

    def put(self, name: str, file: Path) -> None:
        draft = self.path / f".{name}.draft"
        try:
            with file.open("rb") as source, draft.open("w+b") as target:
                shutil.copyfileobj(source, target)
                target.flush()
                os.fsync(target.fileno())
                source.seek(0)
                target.seek(0)
                if digest_of(source) != digest_of(target):
                    raise Failure(f"{name} reads back differently from {self.path}")
            # It is encrypted, and whoever restores it need not be root.
            draft.chmod(0o644)
            draft.rename(self.path / name)
        finally:
            draft.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)


def is_in_no_proxy_range(host: str) -> bool:
    """Python reads only the names in no_proxy."""
    ranges = [each for each in os.environ.get("no_proxy", "").split(",") if "/" in each]
    try:
        return any(ipaddress.ip_address(host) in ipaddress.ip_network(each, strict=False) for each in ranges)
    except ValueError:
        return False


class Bucket:
    """S3's REST interface, with signatures of version 4. The curl of RHEL 9 and Ubuntu 22.04 can't sign an upload."""

    def __init__(self, settings: Dict[str, str]) -> None:
        self.settings = settings
        self.prefix = settings["prefix"]
        is_near = is_in_no_proxy_range(urlsplit(settings["url"]).hostname)
        self.opener = build_opener(ProxyHandler({} if is_near else None))

    def names(self) -> List[str]:
        query, names = {"list-type": "2", "prefix": self.prefix, "delimiter": "/"}, []
        while True:
            with self.call("GET", "", query) as answer:
                page = ElementTree.parse(answer)
            names += [key.text[len(self.prefix) :] for key in page.findall("{*}Contents/{*}Key")]
            query["continuation-token"] = page.findtext("{*}NextContinuationToken")
            if not query["continuation-token"]:
                return names

    def put(self, name: str, file: Path) -> None:
        with file.open("rb") as body:
            digest = digest_of(body)
            body.seek(0)
            self.call("PUT", self.prefix + name, body=body, digest=digest).close()
        try:
            with self.call("GET", self.prefix + name) as answer:
                if digest_of(answer) != digest:
                    raise Failure(f"{name} reads back differently from the bucket")
        except (Failure, OSError):
            self.delete(name)
            raise

    def delete(self, name: str) -> None:
        self.call("DELETE", self.prefix + name).close()

    def call(
        self,
        method: str,
        key: str,
        query: Optional[Dict[str, str]] = None,
        body: Optional[BinaryIO] = None,
        digest: str = hashlib.sha256().hexdigest(),
    ) -> BinaryIO:
        bucket = self.settings["url"]
        parameters = urlencode(sorted((query or {}).items()), quote_via=quote)
        url = bucket + quote(key) + (f"?{parameters}" if parameters else "")
        headers = self.signed_headers(method, url, digest)
        if body:
            headers.update({"Content-Length": str(os.fstat(body.fileno()).st_size), "Content-Type": "application/octet-stream"})
        try:
            return self.opener.open(Request(url, body, headers, method=method), timeout=60)
        except HTTPError as error:
            # The rest of the answer may quote the access key.
            code = error.read().decode(errors="replace").partition("<Code>")[2].partition("<")[0]
            raise Failure(f"{bucket} answered a {method} with {error.code} {code}".strip()) from None
        except URLError as error:
            raise Failure(f"{bucket} can't be reached: {error.reason}") from None

    def signed_headers(self, method: str, url: str, digest: str) -> Dict[str, str]:
        parts, now = urlsplit(url), time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": parts.netloc, "x-amz-content-sha256": digest, "x-amz-date": now}
        names, lines = ";".join(headers), "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = "\n".join([method, parts.path, parts.query, lines, names, digest])
        scope = [now[:8], self.settings["region"], "s3", "aws4_request"]
        text = "\n".join(["AWS4-HMAC-SHA256", now, "/".join(scope), hashlib.sha256(request.encode()).hexdigest()])
        signature = f"AWS4{self.settings['secretKey']}".encode()
        for each in [*scope, text]:
            signature = hmac.digest(signature, each.encode(), "sha256")
        credential = "/".join([self.settings["accessKey"], *scope])
        proof = f"AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders={names}, Signature={signature.hex()}"
        return {**headers, "Authorization": proof}


Store = Union[Folder, Bucket]


def refuse_own_disk(path: str) -> None:
    """That is also where a folder lies whose mount has failed."""
    if not os.path.isdir(path):
        raise Failure(f"there is no folder {path}")
    mounts = subprocess.run(["findmnt", "-nro", "FSTYPE,SOURCE", "-T", path], capture_output=True, text=True, check=True)
    kind, source = mounts.stdout.splitlines()[-1].split(" ", 1)
    if kind in ("tmpfs", "ramfs", "overlay", "zfs") or source.startswith("/dev/"):
        raise Failure(f"{path} is on the master itself, and would be lost with it. Mount it from a file server")


def open_store(settings: Dict[str, str]) -> Store:
    if "folder" not in settings:
        return Bucket(settings)
    refuse_own_disk(settings["folder"])
    return Folder(settings["folder"])
