# One image for the server, the dashboard and every agent. `docker compose up` builds it.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends openssl prosody \
    && rm -rf /var/lib/apt/lists/*

# The lock is complete. Left to resolve, pip would want a package of SPADE's that arm64 lacks.
COPY server/runtime.lock /source/server/
RUN pip install --no-cache-dir --no-deps --requirement /source/server/runtime.lock
COPY . /source
RUN pip install --no-cache-dir --no-deps /source

# A new named volume takes its owner and mode from the folder that it is mounted on, and belongs to root if
# the image has no such folder. So the folders of every member's volumes are made here.
ARG USER_ID=1000
ARG MEMBERS=""
RUN useradd --uid "$USER_ID" --non-unique --no-log-init --create-home sutler
WORKDIR /coalition
RUN umask 077 \
    && mkdir -p state/public state/secrets state/journals \
    && for name in $MEMBERS; do mkdir "state/secrets/$name" "state/journals/$name"; done \
    && chown -R "$USER_ID" .

USER sutler
ENV PYTHONUNBUFFERED=1
ENTRYPOINT ["sutler"]
