provider: slurm
login: login.example.edu   # leave it out on the login node itself
count: 2
gpus: 1
