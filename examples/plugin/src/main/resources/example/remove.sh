# shellcheck shell=bash
rm -f -- "${file?}"
