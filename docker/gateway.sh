#!/bin/sh
# Start Caddy, having turned the operator's settings into the Caddyfile's variables.
set -eu

refuse() {
    echo "$1" >&2
    exit 2
}

if [ -n "${CAIRN_DOMAIN:-}" ]; then
    case $CAIRN_DOMAIN in
        *[!A-Za-z0-9.-]*) refuse "CAIRN_DOMAIN is '$CAIRN_DOMAIN'. Give a bare name, such as cairn.example.com." ;;
    esac
    case ${CAIRN_TLS:=acme} in
        acme)
            [ "${CAIRN_PORT:-}" = 443 ] ||
                refuse "An ACME authority calls port 443. Set CAIRN_PORT=443, or CAIRN_TLS to internal or files." ;;
        files)
            for file in /etc/cairn/cert.pem /etc/cairn/key.pem; do
                [ -f $file ] && [ -r $file ] ||
                    refuse "CAIRN_TLS=files needs CAIRN_TLS_CERT and CAIRN_TLS_KEY: files that user 10001 can read."
            done ;;
        internal) ;;
        *) refuse "CAIRN_TLS is '$CAIRN_TLS'. Choose acme, internal or files." ;;
    esac
    export GATEWAY_SITE="https://$CAIRN_DOMAIN:4721" GATEWAY_HTTPS_PORT=4721
    export GATEWAY_TLS="$CAIRN_TLS" GATEWAY_OTHER_NAMES=misdirected
elif [ -n "${CAIRN_TLS:-}" ]; then
    refuse "CAIRN_TLS is set, but there is no TLS without CAIRN_DOMAIN."
fi

exec caddy "${1:-run}" --config /etc/caddy/Caddyfile
