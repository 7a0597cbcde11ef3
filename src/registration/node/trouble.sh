# shellcheck shell=bash
# Prints the last lines that may explain why this node is not Ready.
last_errors
