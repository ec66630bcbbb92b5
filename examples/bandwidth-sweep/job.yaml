name: bandwidth-sweep
description: Measures an MPI all-reduce once for each folder in experiments, under that folder's rate limit.

params:
  image: {default: allreduce, help: built from the folder image unless a registry has it}
  limit: {default: 0, help: "only the first so many experiments, for a trial; 0 for all"}
  megabytes: 16

cluster:
  provider: ssh
  hosts_file: hosts.txt

setup:
  - {id: image, uses: image, with: {name: "${{ params.image }}", build: image}}
  - {id: box, uses: container, with: {image: "${{ params.image }}"}}

steps:
  - id: experiment
    foreach: {files: experiments/*/config.json, limit: "${{ params.limit }}"}
    nodes: {first: "${{ vars.nodes }}"}
    steps:
      - {id: throttle, uses: bandwidth-limit, with: {rate: "${{ vars.rate }}"}}
      - {id: monitor, uses: monitor, with: {interval: 500ms}}
      - id: allreduce
        uses: mpi
        in: box
        with:
          run: allreduce "$megabytes"
          slots: 1
          # A ring of small pieces sends both ways at once, which brings the figure closer to the limit.
          args: --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm 5 --mca coll_tuned_allreduce_algorithm_segmentsize 32768
        silence: 10m
        metrics:
          busbw: {pattern: 'bus bandwidth: (\S+)', unit: Mbit/s, better: higher}
