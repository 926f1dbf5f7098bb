FROM debian:stable-slim
WORKDIR /app
COPY deliveries.tsv /app/
