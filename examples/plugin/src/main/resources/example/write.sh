# shellcheck shell=bash
: "${file?}" "${megabytes?}"
LC_ALL=C TIMEFORMAT=seconds=%R
{ time dd if=/dev/zero of="$file" bs=1000000 count="$megabytes" conv=fsync 2>&1; } 2>>"$SORTIE_OUTPUT"
