"""set-clock.py VAULT_URL CA_PEM: sets the clock by Vault's, if the two differ by much.

A VM starts with its host's clock, and sshd refuses a login whose certificate is not valid by that.
"""
import email.utils
import http.client
import ssl
import sys
import time
import urllib.parse

TOLERATED_SECONDS = 10
# OpenSSL's X509_V_FLAG_NO_CHECK_TIME. All else of Vault's certificate is checked.
NO_CHECK_TIME = 0x200000

url = urllib.parse.urlsplit(sys.argv[1])
if url.scheme == "https":
    context = ssl.create_default_context(cadata=sys.argv[2] or None)
    context.verify_flags = NO_CHECK_TIME | getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0)
    vault = http.client.HTTPSConnection(url.netloc, timeout=10, context=context)
else:
    vault = http.client.HTTPConnection(url.netloc, timeout=10)
vault.request("GET", url.path.rstrip("/") + "/v1/sys/health")
now = email.utils.parsedate_to_datetime(vault.getresponse().getheader("Date")).timestamp()
if abs(now - time.time()) > TOLERATED_SECONDS:
    print("drover: the clock is set by %d s" % (now - time.time()))
    time.clock_settime(time.CLOCK_REALTIME, now)
