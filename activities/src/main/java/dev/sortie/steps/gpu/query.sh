# shellcheck shell=bash
# Prints a line for each GPU: its index and these fields, with commas between them. A GPU that has
# fallen off the bus can make nvidia-smi hang.
query() {
  timeout 60 nvidia-smi --query-gpu="index,$1" --format=csv,noheader,nounits | sed 's/, /,/g'
}
