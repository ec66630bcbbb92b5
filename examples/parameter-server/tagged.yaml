# Instances that you have already. Sortie starts those that are stopped, and stops them again.
provider: ec2
groups:
  worker: {count: "${{ params.workers }}", tags: {cluster: training, role: worker}}
  ps: {count: "${{ params.servers }}", tags: {cluster: training, role: ps}}
max_duration: 2h
