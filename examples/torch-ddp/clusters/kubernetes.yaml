# In the current context of kubectl, and its namespace.
provider: kubernetes
image: registry.example.com/pytorch:2.7   # yours, with PyTorch and TensorBoard
count: 2
gpus: 1
