provider: ec2
instance_type: g5.xlarge
image: /aws/service/deeplearning/ami/x86_64/oss-nvidia-driver-gpu-pytorch-2.7-ubuntu-22.04/latest/ami-id
count: 2
max_duration: 2h
