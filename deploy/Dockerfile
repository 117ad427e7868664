# From the repository's root: docker build --file deploy/Dockerfile .
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    deploy/build /out

FROM debian:trixie-slim
# A volume can be read only by the major version of Postgres that made it.
# The package would make and start a cluster of its own, which nothing here uses.
RUN mkdir /etc/postgresql-common \
 && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      --option Dpkg::Options::=--force-confold ca-certificates curl postgresql-17 \
 && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from this folder.
RUN groupadd --gid 10001 glassbox \
 && useradd --uid 10001 --gid glassbox --home-dir /var/lib/glassbox --shell /usr/sbin/nologin glassbox \
 && install --directory --owner glassbox --group glassbox --mode 700 /var/lib/glassbox
COPY --from=build /out/glassbox /usr/local/bin/
COPY --from=build /out/LICENSE /out/THIRD-PARTY-LICENCES.txt /usr/local/share/doc/glassbox/
ENV GLASSBOX_ADDR=0.0.0.0:8080 GLASSBOX_DATA_DIR=/var/lib/glassbox
USER 10001:10001
VOLUME /var/lib/glassbox
EXPOSE 8080
ENTRYPOINT ["glassbox"]
CMD ["serve"]
