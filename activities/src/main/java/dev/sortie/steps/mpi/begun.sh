# shellcheck shell=bash
# Waits until mpirun has started a rank here, which it does once every daemon has called in.
: "${folder?}"
until [[ -s $folder/ranks || -f $folder/ended ]]; do sleep 0.1; done
