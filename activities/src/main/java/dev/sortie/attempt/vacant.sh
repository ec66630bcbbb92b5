# shellcheck shell=bash
if answers; then
  echo "Port ${port?} is in use on this node already. Choose another, or end what listens there." >&2
  exit 1
fi
