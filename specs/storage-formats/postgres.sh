#!/usr/bin/env bash
# A private PostgreSQL, on a Unix socket only: postgres.sh load|serve|version WORK. `load` reads CSV from stdin.
set -euo pipefail
work=$2 sql=$PWD/sql
bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
owner=()
if ((EUID == 0)); then
    owner=(setpriv --reuid=postgres --regid=postgres --clear-groups)
fi
cd "$work"

case $1 in
load)
    if ((EUID == 0)); then
        # The server refuses root, so its own user must be able to reach the folder.
        chown postgres .
        chmod o+x ..
    fi
    chmod 700 .
    "${owner[@]}" "$bin/initdb" --pgdata=data --username=lab --auth=trust --no-locale --no-sync
    printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$work'" >> data/postgresql.conf
    "${owner[@]}" "$bin/pg_ctl" start --pgdata=data --log=load.log < /dev/null
    psql -X -v ON_ERROR_STOP=1 -f "$sql/table.sql" -c '\copy measurement FROM pstdin CSV HEADER' \
        -f "$sql/indexes.sql" -c VACUUM
    "${owner[@]}" "$bin/pg_ctl" stop --pgdata=data --mode=fast
    ;;
serve) exec "${owner[@]}" "$bin/postgres" -D data ;;
version) "$bin/postgres" --version ;;
esac
