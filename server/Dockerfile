# One image for the server and for every agent. Build it from the repository's root:
#   docker build -f server/Dockerfile -t sutler .
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends prosody \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.lock /source

# A new named volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 1000 --create-home sutler \
    && install -d -o sutler -g sutler -m 700 /state /state/public /state/secrets /state/server

USER sutler
WORKDIR /home/sutler
ENV PYTHONUNBUFFERED=1
ENTRYPOINT ["sutler"]
