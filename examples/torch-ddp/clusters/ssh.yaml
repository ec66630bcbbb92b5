# Names from your ~/.ssh/config, or addresses.
provider: ssh
hosts: [gpu1, gpu2]
