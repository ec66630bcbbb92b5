name: dev-box
description: One GPU machine with JupyterLab, which is kept until you take it down.

params:
  environment: {default: /home/ubuntu/jupyter, help: made in setup if it has no JupyterLab}

cluster:
  name: dev-box
  provider: ec2
  instance_type: g5.xlarge
  disk_gb: 200
  idle_timeout: 1h

shell_init: export PATH=$environment/bin:$PATH

setup:
  - id: packages
    unless: type jupyter-lab
    run: |
      python3 -m venv "$environment"
      "$environment/bin/pip" install jupyterlab
  - id: notebook
    uses: upload
    needs: []
    with: {from: welcome.ipynb, to: ~/notebooks, overwrite: false}
  - id: jupyter
    uses: jupyter
    needs: [packages, notebook]
    with: {dir: ~/notebooks}
