# Two images: `--target server` for the services, and `--target daemon` for machines that run agents.
FROM node:24-bookworm-slim AS node

FROM python:3.13-slim-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
WORKDIR /source
COPY . .
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm && sh infra/install.sh /opt/airside

FROM python:3.13-slim-bookworm AS base
# Debian drops a version once it has a fix, so a pin would only break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-log-init --home-dir /home/airside airside \
    && install -d -o airside -g airside /home/airside /data /data/files /secrets /enrolment \
    && ln -s /opt/airside/bin/airside /usr/local/bin/airside
COPY --from=build /opt/airside /opt/airside
ENV AIRSIDE_HOME=/data LANG=C.UTF-8
WORKDIR /data
# An agent's orphans need a parent that reaps them.
ENTRYPOINT ["tini", "--"]

FROM base AS daemon
# npm packages, separated by spaces. Give versions, so that a rebuild changes nothing by surprise.
ARG AGENT_CLIS="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4"
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
# hadolint ignore=DL3008,DL3016,SC2086
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential curl git git-lfs openssh-client ripgrep \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
    && if [ -n "$AGENT_CLIS" ]; then npm install --global $AGENT_CLIS && npm cache clean --force; fi
USER 10001:10001
CMD ["airside", "daemon", "run"]

FROM base AS server
ENV AIRSIDE_HOST=0.0.0.0 XDG_CACHE_HOME=/opt/cache
# Backups need a pg_dump as new as the database, which Debian's is not.
RUN /opt/airside/bin/python -c "from airside_cli.stack import servers; servers.install('postgres')" \
    && rm -rf /opt/cache/airside/programs/downloads
USER 10001:10001
EXPOSE 7420
CMD ["airside", "serve", "all", "--migrate"]
