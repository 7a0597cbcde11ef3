#!/bin/sh
# A guest may not call reboot(2), so it leaves word for its supervisor and exits.
[ "$1" != reboot ] || : >/.rebooting
