# A worker, or with `serve` the server. Build the archive first, then: docker build -t sortie deploy
# The base needs Java 17 or newer and bash, and apt-get unless it has OpenSSH's client.
ARG BASE=eclipse-temurin:21-jre
FROM ${BASE}

# Sortie asks that client what ~/.ssh/config says.
RUN command -v ssh || { apt-get update && apt-get install -y --no-install-recommends openssh-client && rm -rf /var/lib/apt/lists/*; }
# For the kubernetes provider. It may be one minor version older or newer than the cluster.
ARG KUBECTL=v1.34.3
ARG TARGETARCH
ADD --chmod=755 https://dl.k8s.io/release/${KUBECTL}/bin/linux/${TARGETARCH}/kubectl /usr/local/bin/
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/sortie sortie

ADD target/sortie-*.tar.gz /opt/
RUN ln -s /opt/sortie-*/bin/sortie /usr/local/bin/sortie

USER 10001
WORKDIR /var/lib/sortie
ENV LC_ALL=C.UTF-8

HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["bash", "-c", \
  "exec 3<>/dev/tcp/127.0.0.1/9464 && printf 'GET /healthz HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q '^ok' <&3"]
ENTRYPOINT ["sortie"]
CMD ["worker", "--listen", "9464"]
