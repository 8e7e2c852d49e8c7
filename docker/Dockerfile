# One image for every role and the gateway (`--target cairn`), and the same with Litestream (`--target replica`).

ARG LITESTREAM_IMAGE=litestream/litestream:0.5.17

FROM debian:trixie-slim AS base
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates caddy python3 \
    && rm -rf /var/lib/apt/lists/*


# pip and the build backend live in /opt/build, which the final image leaves behind.
FROM base AS dependencies
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-venv \
    && python3 -m venv /opt/build \
    && python3 -m venv --without-pip /opt/cairn
COPY requirements/runtime.txt /requirements/
RUN /opt/build/bin/pip --python /opt/cairn install --require-hashes --requirement /requirements/runtime.txt


FROM dependencies AS package
COPY requirements/dev.txt /requirements/
# The locked versions of the build backend. pip takes no hashes from a constraints file.
RUN sed '/--hash=/d; s/ \\$//' /requirements/dev.txt > /requirements/versions.txt \
    && /opt/build/bin/pip install --constraint /requirements/versions.txt hatchling
WORKDIR /source
COPY . .
# `install` sets the modes, because a checkout made under a strict umask is unreadable to the image's user.
RUN /opt/build/bin/hatchling build --target wheel \
    && /opt/build/bin/pip --python /opt/cairn install --no-deps --no-index --root /staged dist/*.whl \
    && install -D --mode 644 docker/Caddyfile /staged/etc/caddy/Caddyfile \
    && install -D --mode 755 docker/gateway.sh /staged/opt/cairn/bin/cairn-gateway \
    && install -D --mode 755 docker/writer.sh /staged/opt/cairn/bin/cairn-writer \
    && install -D --mode 755 docker/healthcheck.py /staged/opt/cairn/bin/cairn-healthcheck


FROM base AS cairn
# A new named volume takes the owner and mode of its folder.
RUN groupadd --gid 10001 cairn \
    && useradd --uid 10001 --gid cairn --home-dir /tmp --no-create-home --shell /usr/sbin/nologin cairn \
    && install --directory --owner cairn --group cairn --mode 700 /data /models /certificates /replica
COPY --from=dependencies /opt/cairn /opt/cairn
COPY --from=package /staged /
# `cairn verify` replays the whole log into a temporary database, and /tmp is memory.
ENV PATH=/opt/cairn/bin:$PATH CAIRN_HOME=/data SQLITE_TMPDIR=/data
USER 10001:10001
CMD ["cairn", "--help"]


FROM $LITESTREAM_IMAGE AS litestream


FROM cairn AS replica
COPY --from=litestream /usr/local/bin/litestream /usr/local/bin/
CMD ["python", "-m", "cairn.host.replica"]
