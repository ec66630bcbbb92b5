# shellcheck shell=bash
until answers; do sleep 0.2; done
