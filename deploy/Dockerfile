# Two images over the packages of `make package`:
#   docker build --file deploy/Dockerfile --target database --tag balance-database target/package/pg15
#   docker build --file deploy/Dockerfile --target gateway --tag balance-gateway target/package/pg15
ARG POSTGRESQL=15
# The release of Debian that the packages were built on.
ARG DEBIAN=bookworm

FROM postgres:${POSTGRESQL}-${DEBIAN} AS database
COPY postgresql-*-balance_*.deb /tmp/
RUN dpkg --install /tmp/*.deb && rm /tmp/*.deb

FROM debian:${DEBIAN}-slim AS gateway
COPY balance-gateway_*.deb /tmp/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER nobody
EXPOSE 8080
ENTRYPOINT ["balance"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
