#!/usr/bin/env bash
# A private PostgreSQL, on a Unix socket only: postgres.sh start|stop WORK.
set -euo pipefail
work=$2
bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
owner=()
if ((EUID == 0)); then
    owner=(setpriv --reuid=postgres --regid=postgres --clear-groups)
fi

case $1 in
start)
    if ((EUID == 0)); then
        # The server refuses root, so its own user must be able to reach the folder.
        chown postgres "$work"
        chmod o+x "$(dirname "$work")"
    fi
    chmod 700 "$work"
    cd "$work"
    "${owner[@]}" "$bin/initdb" --pgdata=data --username=lab --auth=trust --no-locale --no-sync
    "${owner[@]}" "$bin/pg_ctl" start --pgdata=data --log=server.log \
        --options="-c listen_addresses='' -c unix_socket_directories='$work'"
    ;;
stop)
    cd "$work"
    [[ ! -f data/postmaster.pid ]] || "${owner[@]}" "$bin/pg_ctl" stop --pgdata=data --mode=fast
    ;;
esac
