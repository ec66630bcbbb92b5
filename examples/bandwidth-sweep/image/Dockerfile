FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev libopenmpi-dev openmpi-bin
COPY allreduce.c /
RUN mpicc -O2 -o /usr/local/bin/allreduce /allreduce.c
