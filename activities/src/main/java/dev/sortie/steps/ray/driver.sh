# shellcheck shell=bash
export RAY_ADDRESS=${sortie_head?}:${sortie_port?} PYTHONUNBUFFERED=${PYTHONUNBUFFERED-1}
eval "${sortie_run?}"
