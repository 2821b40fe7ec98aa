#!/bin/sh
# Writes random passwords for docker-compose.yml to .env, or to the file given. It overwrites nothing.
set -euC
umask 077
for name in POSTGRES_PASSWORD REDIS_PASSWORD S3_ACCESS_KEY S3_SECRET_KEY FLOWER_PASSWORD METRICS_TOKEN; do
    echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
done > "${1:-$(dirname "$0")/../.env}"
