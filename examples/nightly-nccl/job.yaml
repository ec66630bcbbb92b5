name: nightly-nccl
description: Measures the fabric, and says when it has got slower, what changed, and which node is to blame.

params:
  nodes: 4
  floor: {default: 30, help: the bus bandwidth in GB/s under which the slow node is looked for}
  sizes: -b 1M -e 4G -f 4
  efa: true

cluster:
  provider: ec2
  instance_type: p4d.24xlarge
  count: ${{ params.nodes }}
  efa: true
  capacity_wait: 30m
  recover: 1
  max_duration: 90m

notify: {webhook: ALERT_WEBHOOK, on: [failure, regression]}

steps:
  - id: fabric
    uses: nccl-test
    with: {args: "${{ params.sizes }}", require_efa: "${{ params.efa }}"}
    timeout: 30m
    metrics:
      busbw_peak: {min: "${{ params.floor }}", better: higher}
