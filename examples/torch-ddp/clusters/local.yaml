provider: local
count: 2
