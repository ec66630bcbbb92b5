# Two workers and Sortie's server, for `kubectl apply -k`; see docs/team.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sortie
resources: [role.yaml, worker.yaml, server.yaml]

images:
  - name: sortie
    newName: registry.example.com/sortie # where you have pushed the image of deploy/Dockerfile
    newTag: "1"

# Its name has a hash of the file, so a change restarts the pods.
secretGenerator:
  - name: sortie
    envs: [worker.env]
