# One image for every role and the gateway (`--target cairn`), and the same with Litestream (`--target replica`).

ARG LITESTREAM_IMAGE=litestream/litestream:0.5.17

FROM debian:trixie-slim AS base
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates caddy python3 \
    && rm -rf /var/lib/apt/lists/*


# uv and the build backend, at their locked versions, live in /opt/build, which the final image leaves behind.
FROM base AS tools
ENV UV_NO_CACHE=1
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-pip-whl \
    && python3 -m venv --without-pip /opt/build
COPY requirements/dev.txt /requirements/
RUN sed -n '/^uv==/,/[^\\]$/p' /requirements/dev.txt > /requirements/uv.txt \
    && /opt/build/bin/python "$(ls /usr/share/python-wheels/pip-*.whl)/pip" install \
        --no-cache-dir --disable-pip-version-check --require-hashes --requirement /requirements/uv.txt \
    && /opt/build/bin/uv pip install --python /opt/build --constraints /requirements/dev.txt hatchling


# The root is read-only when it runs, so bytecode is compiled now.
FROM base AS dependencies
COPY --from=tools /opt/build/bin/uv /usr/local/bin/
COPY requirements/runtime.txt /requirements/
RUN python3 -m venv --without-pip /opt/cairn \
    && uv pip install --no-cache --python /opt/cairn --compile-bytecode --require-hashes -r /requirements/runtime.txt


FROM tools AS package
RUN python3 -m venv --without-pip /opt/cairn
WORKDIR /source
COPY . .
# `install` sets the modes, because a checkout made under a strict umask is unreadable to the image's user.
RUN /opt/build/bin/hatchling build --target wheel \
    && /opt/build/bin/uv pip install --python /opt/cairn --compile-bytecode --no-deps --no-index dist/*.whl \
    && install -D --mode 644 docker/Caddyfile /etc/caddy/Caddyfile \
    && install -D --mode 755 docker/gateway.sh /opt/cairn/bin/cairn-gateway \
    && install -D --mode 755 docker/writer.sh /opt/cairn/bin/cairn-writer \
    && install -D --mode 755 docker/healthcheck.py /opt/cairn/bin/cairn-healthcheck


FROM base AS cairn
# A new named volume takes the owner and mode of its folder.
RUN groupadd --gid 10001 cairn \
    && useradd --uid 10001 --gid cairn --home-dir /tmp --no-create-home --shell /usr/sbin/nologin cairn \
    && install --directory --owner cairn --group cairn --mode 700 /data /models /certificates /replica
COPY --from=dependencies /opt/cairn /opt/cairn
COPY --from=package /opt/cairn /opt/cairn
COPY --from=package /etc/caddy/Caddyfile /etc/caddy/
# `cairn verify` replays the whole log into a temporary database, and /tmp is memory.
ENV PATH=/opt/cairn/bin:$PATH CAIRN_HOME=/data SQLITE_TMPDIR=/data
USER 10001:10001
CMD ["cairn", "--help"]


FROM $LITESTREAM_IMAGE AS litestream


FROM cairn AS replica
COPY --from=litestream /usr/local/bin/litestream /usr/local/bin/
CMD ["python", "-m", "cairn.host.replica"]
