# From the root of the checkout:
#
#	docker build -f examples/search/Dockerfile -t search .
#	docker run -p 8080:8080 search

FROM golang:1.26-bookworm AS build
ENV CGO_ENABLED=0
WORKDIR /src
COPY . .
RUN go build -o /app/clcache ./cmd/clcache
RUN /app/clcache gen examples/search/unit.go --check
RUN go build -o /app/search ./examples/search

# clkit loads OpenCL through glibc, even without cgo. Alpine, scratch and static images do not work.
FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends pocl-opencl-icd && rm -rf /var/lib/apt/lists/*
COPY --from=build /app /app

# The bundle serves machines with this one's processor; others compile at their first start.
# For a GPU, run this line on a machine like production's, and COPY the bundle in.
RUN /app/clcache record -o /app/search.bundle -- /app/search -once
ENV CLKIT_LAYERS=/app/search.bundle

# PoCL needs a directory that it can write, though it compiles nothing.
ENV XDG_CACHE_HOME=/tmp/cache
USER nobody
EXPOSE 8080
CMD ["/app/search", "-listen", ":8080"]
