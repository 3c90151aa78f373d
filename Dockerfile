ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /rankgate ./cmd/rankgate

# The binary is static and embeds its time zones. It needs only the roots for TLS.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /rankgate /usr/local/bin/rankgate
USER 65532:65532
ENV PATH=/usr/local/bin RANKGATE_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["rankgate"]
CMD ["serve"]
