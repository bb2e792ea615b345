# Node only bundles the pages' scripts into the wheel. It is not in the final image.
FROM node:22-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY . .
# The pins of requirements.txt, without its line that installs the checkout for development.
RUN grep '==' requirements.txt > /tmp/pins.txt \
    && python -m venv /opt/hashee \
    && /opt/hashee/bin/pip install --no-cache-dir --constraint /tmp/pins.txt .

FROM python:3.11-slim-bookworm
RUN useradd --system --uid 10001 hashee && install -d -o hashee -m 0700 /data
COPY --from=build /opt/hashee /opt/hashee
ENV PATH=/opt/hashee/bin:$PATH HASHEE_DATA_DIR=/data HASHEE_HOST=0.0.0.0 HASHEE_PORT=8000
USER hashee
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"HASHEE_PORT\"]}/healthz', timeout=5)"]
ENTRYPOINT ["hashee-server"]
CMD ["serve"]
