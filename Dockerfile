FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends default-jdk-headless maven
WORKDIR /source
COPY . .
# The second command fails if the agent was left out.
RUN cargo install --locked --path crates/shakedown --root /built && /built/bin/shakedown agent jvm --to /tmp/agent

FROM debian:bookworm-slim
# Such as "chromium" for single-page apps, or "default-jre-headless" to start a JVM app in the container.
ARG PACKAGES=""
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates $PACKAGES \
    && rm -rf /var/lib/apt/lists/* && useradd --create-home --uid 1000 shakedown
COPY --from=build /built/bin/shakedown /usr/local/bin/
USER 1000
WORKDIR /home/shakedown
ENTRYPOINT ["shakedown"]
