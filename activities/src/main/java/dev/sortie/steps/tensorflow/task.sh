# shellcheck shell=bash
export TF_CONFIG=${sortie_config?} PYTHONUNBUFFERED=${PYTHONUNBUFFERED-1}
eval "${sortie_run?}"
